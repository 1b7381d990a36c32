/* Keeps processes from moving to a cgroup outside their fence. */
#include <linux/magic.h>
#include <linux/sched.h>

#include "hooks/guards.h"
#include "lib/path.h"
#include "lib/task.h"

/*
 * Refuses to open cgroup.procs or cgroup.threads of a cgroup outside the fence. A write to either
 * moves a process there, and the kernel checks the opener's rights, not the writer's.
 */
EF_GLOBAL int ef_cgroup_file_refuses(struct ef_attempt *attempt, __u64 file)
{
    struct dentry *dentry = BPF_CORE_READ(EF_POINTER(struct file, file), f_path.dentry);
    struct ef_fence_stack stack = {0};
    char name[sizeof("cgroup.threads") + 1];
    int refused = false;

    EF_DENTRY_NAME(name, dentry);
    if (!attempt || (!EF_NAME_IS(name, "cgroup.procs") && !EF_NAME_IS(name, "cgroup.threads")) ||
        ef_stack_find(&stack) == 0)
        return false;

    struct kernfs_node *folder = BPF_CORE_READ(dentry, d_parent, d_inode, i_private);
    struct cgroup *destination = BPF_CORE_READ(folder, priv);

    attempt->kind = EF_KIND_CGROUP;
    EF_EACH_FENCE (&stack, i) {
        const struct ef_fence_view *view = &stack.views[i];

        if (!ef_cgroup_is_within(destination, view->id, view->level))
            refused |= ef_attempt_object(attempt, view);
    }
    return refused;
}

/*
 * Without the LSM: the kernel gets here only if the program of open.bpf.c passed, or was skipped.
 */
EF_INLINE int kill_opener(const __u64 *arguments, struct ef_attempt *attempt)
{
    struct kernfs_open_file *opening = EF_POINTER(struct kernfs_open_file, arguments[0]);
    struct file *file = BPF_CORE_READ(opening, file);

    if ((BPF_CORE_READ(file, f_mode) & FMODE_WRITE) &&
        BPF_CORE_READ(file, f_inode, i_sb, s_magic) == CGROUP2_SUPER_MAGIC &&
        ef_cgroup_file_refuses(attempt, EF_ADDRESS(file)))
        ef_signal_self(SIGKILL);
    return 0;
}

EF_PROBE(fb_last_open_cgroup, "cgroup_file_open", kill_opener, EF_STAGE_LAST)

/*
 * clone3's CLONE_INTO_CGROUP starts a child in another cgroup without opening a file there. No hook
 * is told which cgroup, short of one on every path step of the host. So it fails as on a kernel
 * without clone3, and callers fall back on `cgroup.procs`.
 */
EF_INLINE int clone_task(const __u64 *arguments, struct ef_attempt *attempt)
{
    if (!(arguments[1] & CLONE_INTO_CGROUP))
        return 0;

    struct ef_fence_stack stack = {0};
    int refused = false;

    attempt->kind = EF_KIND_CGROUP;
    ef_stack_find(&stack);
    EF_EACH_FENCE (&stack, i)
        refused |= ef_attempt_object(attempt, &stack.views[i]);
    return refused ? -ENOSYS : 0;
}

/* After cgroup_can_fork, the kernel gives up a fork whose parent has SIGKILL pending. */
EF_HOOK(clone_task, "task_alloc", "security_task_alloc", "cgroup_can_fork")

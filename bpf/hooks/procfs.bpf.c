/* Guards procfs's `environ` and `mem`, and under `seal` also `cmdline`. */
#include <linux/magic.h>

#include "hooks/guards.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/reach.h"

EF_INLINE struct task_struct *task_of(struct file *file)
{
    struct proc_inode *inode =
        EF_CONTAINER(BPF_CORE_READ(file, f_inode), struct proc_inode, vfs_inode);
    struct hlist_node *link = BPF_CORE_READ(inode, pid, tasks[0].first);

    return link ? EF_CONTAINER(link, struct task_struct, pid_links) : NULL;
}

/* Returns EF_KIND_ENVIRON or EF_KIND_MEMORY for a dentry of procfs, or -1 if it is neither. */
EF_GLOBAL int ef_procfs_kind_of(__u64 dentry)
{
    char name[sizeof("environ") + 1];

    EF_DENTRY_NAME(name, EF_POINTER(struct dentry, dentry));
    if (EF_NAME_IS(name, "environ"))
        return EF_KIND_ENVIRON;
    return EF_NAME_IS(name, "mem") ? EF_KIND_MEMORY : -1;
}

/*
 * Reports the attempt to each fence, unless `exempt` is an insider of it that holds nothing. A
 * holder or an outsider may not even read its own file: a prompt could make an agent's file reader
 * fetch its secrets that way.
 */
EF_INLINE bool object_unless_harmless(struct ef_attempt *attempt, __u64 exempt)
{
    struct ef_fence_stack stack = {0};
    int refused = false;

    ef_stack_find(&stack);
    EF_EACH_FENCE (&stack, i) {
        if (!exempt || ef_process_caller(exempt, &stack.views[i]) != EF_CALLER_INSIDER)
            refused |= ef_attempt_object(attempt, &stack.views[i]);
    }
    return refused;
}

EF_GLOBAL int ef_procfs_refuses(struct ef_attempt *attempt, __u64 address, __u32 is_received)
{
    struct file *file = EF_POINTER(struct file, address);
    int kind = ef_procfs_kind_of(EF_ADDRESS(BPF_CORE_READ(file, f_path.dentry)));

    if (!attempt || kind < 0)
        return false;

    struct task_struct *self = ef_current_task();
    struct task_struct *target = task_of(file);
    __u64 exempt = 0;

    attempt->kind = (__u8)kind;
    attempt->target_pid = (__u32)BPF_CORE_READ(target, tgid);
    if (!is_received && attempt->target_pid == ef_current_pid()) {
        exempt = EF_ADDRESS(self);
    } else if (!is_received && kind == EF_KIND_MEMORY) {
        /* The kernel asks memory.bpf.c about `mem`, unless the two tasks share their memory. */
        bool shares = BPF_CORE_READ(target, mm) == BPF_CORE_READ(self, mm);

        if (!shares && !attempt->quiet)
            return false;
        exempt = shares ? EF_ADDRESS(self) : EF_ADDRESS(target);
    }
    return object_unless_harmless(attempt, exempt);
}

/*
 * Whether the current task is a program like ps, which tries every process's `cmdline`, and shows
 * the name if that is refused.
 */
EF_GLOBAL int ef_task_lists_processes(void)
{
    char name[EF_COMM_SIZE] = "";

    bpf_get_current_comm(name, sizeof(name));
    return EF_NAME_IS(name, "ps") || EF_NAME_IS(name, "pgrep") || EF_NAME_IS(name, "pkill") ||
           EF_NAME_IS(name, "pidof") || EF_NAME_IS(name, "pstree") || EF_NAME_IS(name, "top") ||
           EF_NAME_IS(name, "htop") || EF_NAME_IS(name, "killall");
}

/*
 * Listing processes makes no event. Nor does the agent itself, which goes through them all in
 * search of an editor whenever it starts. Both are refused all the same.
 */
EF_GLOBAL int ef_procfs_refuses_arguments(struct ef_attempt *attempt,
                                          const struct ef_fence_stack *stack, __u64 address)
{
    struct file *file = EF_POINTER(struct file, address);
    struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
    char name[sizeof("cmdline") + 1];
    int refused = false;

    EF_DENTRY_NAME(name, dentry);
    if (!attempt || !stack || !EF_NAME_IS(name, "cmdline"))
        return false;

    struct task_struct *target = task_of(file);

    attempt->kind = EF_KIND_ARGUMENTS;
    attempt->target_pid = (__u32)BPF_CORE_READ(target, tgid);
    if (target && attempt->target_pid != ef_current_pid() &&
        !(BPF_CORE_READ(target, flags) & PF_KTHREAD)) {
        int lists = ef_task_lists_processes();

        EF_EACH_FENCE (stack, i) {
            attempt->quiet = lists || ef_view_sees_command(&stack->views[i]);
            if (ef_view_seals_off(&stack->views[i], EF_ADDRESS(target)))
                refused |= ef_attempt_object(attempt, &stack->views[i]);
        }
        attempt->quiet = false;
    }
    return refused;
}

/*
 * The rest is for hosts without the LSM, where the kernel may skip the program of open.bpf.c.
 *
 * Opening another process's `environ` leads to a ptrace check, which has a whole hook. So `ps`,
 * which opens every one, gets an error there and lives on.
 */
EF_GLOBAL int ef_procfs_refuses_opening(struct ef_attempt *attempt, __u64 target)
{
    struct task_struct *self = ef_current_task();
    struct dentry *dentry = BPF_CORE_READ(self, nameidata, path.dentry);

    if (!attempt || !dentry || ef_procfs_kind_of(EF_ADDRESS(dentry)) != EF_KIND_ENVIRON ||
        BPF_CORE_READ(dentry, d_inode, i_sb, s_magic) != PROC_SUPER_MAGIC)
        return false;
    attempt->kind = EF_KIND_ENVIRON;
    attempt->target_pid = (__u32)BPF_CORE_READ(EF_POINTER(struct task_struct, target), tgid);
    /* file_open has logged this already for auditing fences. */
    attempt->stage = EF_STAGE_AGAIN;
    return object_unless_harmless(attempt, 0);
}

/*
 * Killing a task that opens such a file would not do: it may share its descriptors with another
 * process. So the file is remembered, by its address, and whoever in a fence uses it is killed.
 * The kernel copies no memory for a task that has SIGKILL pending.
 */
struct {
    EF_GROWING_HASH(EF_PROCESSES_MAX, __u64, __u64);
    EF_PINNED;
} forbidden_files SEC(".maps");

EF_GLOBAL int ef_procfs_forbid(__u64 file)
{
    if (bpf_map_update_elem(&forbidden_files, &file, zeroes, BPF_ANY) != 0)
        ef_signal_self(SIGKILL);
    return 0;
}

/* Every new `environ` or `mem` passes here, which replaces any stale entry for a reused address. */
EF_INLINE int judge_open(const __u64 *arguments, struct ef_attempt *attempt)
{
    __u64 file = arguments[1];

    attempt->quiet = true;
    if (ef_procfs_refuses(attempt, file, false))
        return ef_procfs_forbid(file);
    return (int)bpf_map_delete_elem(&forbidden_files, &file);
}

EF_INLINE int judge_use(const __u64 *arguments, struct ef_attempt *attempt)
{
    __u64 address = arguments[0];
    struct file *file = EF_POINTER(struct file, address);

    if (!bpf_map_lookup_elem(&forbidden_files, &address))
        return 0;

    struct task_struct *target = task_of(file);

    attempt->kind = (__u8)ef_procfs_kind_of(EF_ADDRESS(BPF_CORE_READ(file, f_path.dentry)));
    attempt->target_pid = (__u32)BPF_CORE_READ(target, tgid);
    return ef_attempt_kill(attempt);
}

EF_PROBE(fb_last_open_environ, "environ_open", judge_open, EF_STAGE_LAST)
EF_PROBE(fb_last_open_mem, "mem_open", judge_open, EF_STAGE_LAST)
EF_PROBE(fb_last_read_environ, "environ_read", judge_use, EF_STAGE_LAST)
EF_PROBE(fb_last_read_mem, "mem_read", judge_use, EF_STAGE_LAST)
EF_PROBE(fb_last_write_mem, "mem_write", judge_use, EF_STAGE_LAST)

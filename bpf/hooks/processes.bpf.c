/*
 * Keeps process records true between execs: through fork, a move to another cgroup, and exit. From
 * Linux 7.0 a tracepoint's program can be preempted, and so skipped. These three cannot, since each
 * lies under a spinlock or in an RCU callback. That is why forks are not followed at
 * sched_process_fork.
 */
#include "exec/settled.h"
#include "lib/container.h"
#include "lib/fences.h"
#include "lib/process.h"

#include <bpf/bpf_tracing.h>

/*
 * The child of a process without a record has none either. Raising `untracked` keeps the daemon
 * from marking the fence as tracked meanwhile.
 */
EF_INLINE void follow_untracked_fork(void)
{
    const struct ef_state *host = ef_map_only_value(&state);
    struct ef_fence_stack stack;

    if (!host || host->untracked == 0)
        return;
    __builtin_memset(&stack, 0, sizeof(stack));
    ef_stack_find(&stack);
    EF_EACH_FENCE (&stack, i) {
        if (stack.views[i].untracked)
            ef_fence_mark_untracked(stack.views[i].id);
    }
}

/* Runs in the parent, before the child does. Threads need nothing: they share a record. */
SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(follow_fork, struct task_struct *child)
{
    if ((__u32)BPF_CORE_READ(child, tgid) == ef_current_pid())
        return 0;

    const struct ef_process *inherited = ef_process_of(ef_current_task());

    if (!inherited) {
        follow_untracked_fork();
    } else if (!ef_process_add(ef_address_of(child), inherited)) {
        for (int i = 0; i < EF_NESTING_MAX; i++)
            ef_fence_mark_untracked(inherited->fence_states[i].fence);
    } else {
        ef_container_follow_init(inherited, ef_address_of(child));
    }
    return 0;
}

/* A process that leaves a fence comes back as an outsider. */
SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(follow_move, struct cgroup *destination, const char *path EF_UNUSED,
             struct task_struct *task)
{
    struct ef_process *process = ef_process_of(task);

    if (!process || BPF_CORE_READ(destination, root, hierarchy_id) != 0)
        return 0;
    for (int i = 0; i < EF_NESTING_MAX; i++) {
        struct ef_fence_state *fence_state = &process->fence_states[i];

        if (!ef_cgroup_is_within(destination, fence_state->fence, fence_state->level))
            fence_state->fence = 0;
    }
    return 0;
}

/* Runs some time after the process was reaped, when its id may already be another's. */
SEC("tp_btf/sched_process_free")
int BPF_PROG(follow_exit, struct task_struct *task)
{
    __u32 pid = (__u32)BPF_CORE_READ(task, pid);
    __u64 start_time = BPF_CORE_READ(task, start_time);

    ef_process_remove(pid, start_time);
    ef_settled_remove(pid, start_time);
    return 0;
}

#include "lib/reach.h"
#include "lib/process.h"

/*
 * Returns the grants that a task may hold: all, unless it is an insider. In the middle of an exec
 * its record's `exec_id` is one behind, and `held` is still an upper bound. That case matters,
 * because vfork returns to the parent just then.
 */
EF_INLINE __u64 held_by(struct task_struct *task, const struct ef_fence_view *view)
{
    const struct ef_process *process = ef_process_of(task);
    const struct ef_fence_state *fence_state =
        ef_fence_state_find(process, view->id, view->policy_ref.epoch);

    if (!fence_state || BPF_CORE_READ(task, self_exec_id) - process->exec_id > 1)
        return EF_EVERY_GRANT;
    return fence_state->held;
}

EF_GLOBAL int ef_view_shields(const struct ef_fence_view *view, __u64 task)
{
    return !view || held_by(EF_POINTER(struct task_struct, task), view) != 0;
}

/*
 * A program may signal its own children, and its forks each other, as a server's workers do. Forks
 * share the struct file of their executable, and each exec opens a new one.
 */
EF_GLOBAL int ef_view_sees_own(const struct ef_fence_view *view, __u64 address)
{
    struct task_struct *target = EF_POINTER(struct task_struct, address);
    struct task_struct *self = ef_current_task();
    struct file *program = BPF_CORE_READ(self, mm, exe_file);
    bool is_fork = program && program == BPF_CORE_READ(target, mm, exe_file);
    bool is_child = (__u32)BPF_CORE_READ(target, real_parent, tgid) == ef_current_pid();

    return view && (is_fork || is_child) && (held_by(target, view) & ~held_by(self, view)) == 0;
}

EF_GLOBAL int ef_view_seals_off(const struct ef_fence_view *view, __u64 task)
{
    return view && ef_view_seals(view) && ef_view_shields(view, task) &&
           !ef_view_sees_own(view, task);
}

EF_GLOBAL int ef_reach_refuses(struct ef_attempt *attempt, __u64 target)
{
    struct ef_fence_stack stack = {0};
    __u32 pid = (__u32)BPF_CORE_READ(EF_POINTER(struct task_struct, target), tgid);
    int refused = false;

    if (!attempt || pid == ef_current_pid() || ef_stack_find(&stack) == 0)
        return false;
    attempt->target_pid = pid;
    EF_EACH_FENCE (&stack, i) {
        if (ef_view_seals_off(&stack.views[i], target))
            refused |= ef_attempt_object(attempt, &stack.views[i]);
    }
    return refused;
}

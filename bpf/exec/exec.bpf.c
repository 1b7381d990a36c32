#include "exec/exec.h"
#include "abi/grants.h"
#include "lib/fences.h"

EF_GLOBAL int ef_exec_prepare(struct ef_exec_context *context, __u64 exec_id, __u32 refusal)
{
    bool refuses = false;

    if (!context)
        return true;
    EF_EACH_FENCE (&context->exec, i) {
        struct ef_fence_check *check = &context->exec.checks[i];

        ef_check_prepare(context, check, exec_id);
        if (ef_view_may_judge(&check->view)) {
            check->report.program = context->exec.program;
            check->unreadable = context->exec.overflows && i == EF_NESTING_MAX - 1;
            if (!check->unreadable)
                continue;
        }
        ef_check_object(check, (enum ef_action)refusal);
        refuses = true;
    }
    return refuses;
}

EF_GLOBAL int ef_exec_is_enforced(const struct ef_exec *exec)
{
    if (!exec)
        return true;
    EF_EACH_FENCE (exec, i) {
        if (ef_view_enforces(&exec->checks[i].view))
            return true;
    }
    return false;
}

EF_INLINE bool judge(struct ef_exec_context *context, struct ef_fence_check *check, __u32 flags)
{
    if (!ef_check_scan_block(context, check, flags))
        return false;
    ef_check_object(check, ef_view_enforces(&check->view) ? EF_ACTION_KILLED : EF_ACTION_LOGGED);
    return ef_view_enforces(&check->view);
}

EF_GLOBAL int ef_exec_judge_as_passed(struct ef_exec_context *context)
{
    int fatal = false;

    if (!context)
        return true;
    EF_EACH_FENCE (&context->exec, i) {
        if (!ef_check_strips(&context->exec.checks[i]))
            fatal |= judge(context, &context->exec.checks[i], EF_SCAN_REPORT);
    }
    context->exec.was_judged_as_passed = !fatal;
    return fatal;
}

EF_GLOBAL int ef_exec_judge_as_stripped(struct ef_exec_context *context)
{
    int fatal = false;

    if (!context)
        return true;
    EF_EACH_FENCE (&context->exec, i) {
        if (ef_view_enforces(&context->exec.checks[i].view))
            fatal |= judge(context, &context->exec.checks[i], 0);
    }
    return fatal;
}

/* Returns the grants that are paths. No envp carries those, so each entitled exec gets them. */
EF_INLINE __u64 granted_paths(const struct ef_fence_view *view)
{
    if (!(view->policy_ref.guards & EF_GUARD_PATHS))
        return 0;

    const union ef_verdict *constants = ef_constants_of(view->policy_ref, EF_START_FILE);

    return constants ? constants->path.granted_paths : 0;
}

EF_GLOBAL int ef_check_admit(const struct ef_fence_check *check, struct ef_fence_state *fence_state,
                             __u32 pid)
{
    if (!check)
        return 0;

    __u64 id = check->view.id;

    if (check->view.starter == pid) {
        struct ef_fence *fence = bpf_map_lookup_elem(&fences, &id);

        if (fence)
            fence->starter = 0;
    }
    if (!fence_state)
        return ef_fence_mark_untracked(id);

    struct ef_fence_state admitted = check->fence_state;
    __u64 paths = check->entitled & granted_paths(&check->view);

    if (!(check->view.policy_ref.guards & EF_GUARD_COMMAND))
        admitted.role = 0;
    ef_fence_state_pass_role(&admitted, paths & ~check->borrowed);
    ef_fence_state_narrow(&admitted, check->tally.carried | paths, check->entitled & check->unset);
    *fence_state = admitted;
    return 0;
}

EF_GLOBAL int ef_exec_admit(const struct ef_exec *exec, struct ef_process *process)
{
    if (!exec)
        return 0;

    struct task_struct *task = EF_POINTER(struct task_struct, exec->task);
    __u32 pid = (__u32)BPF_CORE_READ(task, tgid);

    for (int i = 0; process && i < EF_NESTING_MAX; i++)
        process->fence_states[i].fence = 0;
    EF_EACH_FENCE (exec, i)
        ef_check_admit(&exec->checks[i], process ? &process->fence_states[i] : NULL, pid);
    return 0;
}

EF_GLOBAL int ef_check_report(struct ef_fence_check *check, const struct ef_process *process)
{
    if (!check)
        return 0;
    if (!check->objects)
        return check->report.draft ? ef_report_discard(&check->report) : 0;

    struct task_struct *task = EF_POINTER(struct task_struct, check->report.task);

    check->objects = false;
    check->report.kind = EF_KIND_EXEC;
    if (process && process->comm[0])
        __builtin_memcpy(check->report.comm, process->comm, EF_COMM_SIZE);
    else
        BPF_CORE_READ_STR_INTO(&check->report.comm, task, comm);
    return ef_report_send(&check->report, &check->view);
}

EF_GLOBAL int ef_exec_report(struct ef_exec *exec, const struct ef_process *process)
{
    if (!exec)
        return 0;
    EF_EACH_FENCE (exec, i)
        ef_check_report(&exec->checks[i], process);
    return 0;
}

EF_GLOBAL int ef_exec_forget_script(struct ef_process *process, __u32 pid)
{
    if (process && process->script_of) {
        bpf_map_delete_elem(&scripts, &pid);
        process->script_of = 0;
    }
    return 0;
}

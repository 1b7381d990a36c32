#include "lib/hook.h"
#include "lib/process.h"
#include "lib/report.h"

struct ef_refusal {
    struct ef_attempt attempt;
    __s64 result;
};

_Static_assert(sizeof(struct ef_refusal) == 16, "pinned layout");

/* By thread id. It is pinned, so that while two builds are attached either can deliver for both. */
struct {
    EF_GROWING_HASH(EF_PROCESSES_MAX, __u32, struct ef_refusal);
    EF_PINNED;
} refusals SEC(".maps");

EF_GLOBAL int ef_attempt_object_at(const struct ef_attempt *attempt,
                                   const struct ef_fence_view *view, __u64 path, __u32 rule)
{
    if (!attempt || !view)
        return true;

    bool enforces = ef_view_enforces(view);

    if (attempt->quiet || (!enforces && attempt->stage >= EF_STAGE_AGAIN))
        return enforces;

    struct task_struct *task = ef_current_task();
    struct ef_report report = {
        .task = EF_ADDRESS(task),
        .target_pid = attempt->target_pid,
        .kind = attempt->kind,
        .action = attempt->stage == EF_STAGE_LAST ? EF_ACTION_KILLED : EF_ACTION_DENIED,
    };

    if (!enforces)
        report.action = EF_ACTION_LOGGED;
    /* First, so that its arguments take no stack: on 6.1 open_file has none to spare. */
    ef_report_add_target(&report, path, rule, attempt->detail);
    report.caller = (__u8)ef_process_caller(EF_ADDRESS(task), view);
    if (ef_view_may_judge(view))
        report.program = EF_ADDRESS(BPF_CORE_READ(task, mm, exe_file));
    bpf_get_current_comm(report.comm, sizeof(report.comm));
    ef_report_send(&report, view);
    return enforces;
}

EF_GLOBAL int ef_attempt_kill(struct ef_attempt *attempt)
{
    struct ef_fence_stack stack = {0};
    int enforced = false;

    if (!attempt)
        return 0;
    attempt->stage = EF_STAGE_LAST;
    attempt->quiet = false;
    ef_stack_find(&stack);
    EF_EACH_FENCE (&stack, i)
        enforced |= ef_attempt_object(attempt, &stack.views[i]);
    if (enforced)
        ef_signal_self(SIGKILL);
    return 0;
}

EF_GLOBAL int ef_hook_restart(int result)
{
    return result != -ERESTARTNOINTR || ef_interrupt_self() ? result : -EPERM;
}

EF_GLOBAL int ef_refusal_leave(const struct ef_attempt *attempt, int result)
{
    __u32 thread = ef_current_thread();

    if (bpf_map_lookup_elem(&refusals, &thread))
        bpf_map_delete_elem(&refusals, &thread);
    if (result == 0 || !attempt)
        return 0;

    const struct ef_refusal refusal = {*attempt, result};

    /* Kill now if the refusal cannot be stored, since no later program would deliver it. */
    if (bpf_map_update_elem(&refusals, &thread, &refusal, BPF_ANY) != 0)
        ef_signal_self(SIGKILL);
    return 0;
}

EF_GLOBAL int ef_refusal_deliver(void)
{
    __u32 thread = ef_current_thread();
    const struct ef_refusal *refusal = bpf_map_lookup_elem(&refusals, &thread);

    if (!refusal)
        return 0;

    int result = (int)refusal->result;

    bpf_map_delete_elem(&refusals, &thread);
    return ef_hook_restart(result);
}

EF_GLOBAL int ef_refusal_is_of_signal(__u32 signal, __u32 target_pid)
{
    __u32 thread = ef_current_thread();
    const struct ef_refusal *refusal = bpf_map_lookup_elem(&refusals, &thread);

    return refusal && refusal->attempt.kind == EF_KIND_SIGNAL &&
           refusal->attempt.detail == signal && refusal->attempt.target_pid == target_pid;
}

EF_GLOBAL int ef_refusal_enforce(void)
{
    __u32 thread = ef_current_thread();
    const struct ef_refusal *refusal = bpf_map_lookup_elem(&refusals, &thread);

    if (!refusal)
        return 0;

    struct ef_attempt attempt = refusal->attempt;

    bpf_map_delete_elem(&refusals, &thread);
    ef_attempt_kill(&attempt);
    return 0;
}

#include "exec/context.h"
#include "exec/loans.h"
#include "lib/path.h"
#include "lib/process.h"

EF_GLOBAL int ef_context_reserve(void)
{
    return ef_scratch_claim(&context_pool, &context_spares);
}

EF_GLOBAL int ef_context_release(struct ef_exec_context *context)
{
    if (!context)
        return 0;
    ef_buffer_wipe(&context->buffer);
    ef_scratch_release(&context_spares, &context->number);
    return 0;
}

EF_GLOBAL int ef_context_open(struct ef_exec_context *context, const struct ef_fence_stack *stack)
{
    if (!context || !stack)
        return 0;

    struct ef_exec *exec = &context->exec;

    exec->task = EF_ADDRESS(ef_current_task());
    exec->program = 0;
    exec->count = stack->count;
    exec->damaged = 0;
    exec->overflows = (__u8)stack->overflows;
    exec->is_script = false;
    exec->was_judged_as_passed = false;
    exec->starts_run = false;
    context->scan.damaged = 0;
    context->script_name = 0;
    context->has_path = false;
    EF_EACH_FENCE (stack, i) {
        __builtin_memset(&exec->checks[i], 0, sizeof(exec->checks[i]));
        exec->checks[i].view = stack->views[i];
        exec->starts_run |= stack->views[i].starter == ef_current_pid();
        exec->checks[i].report.task = exec->task;
    }
    return 0;
}

/*
 * Copies the caller's fence state into `check`. An outsider gets one that holds every grant, since
 * it may start a listed program.
 */
EF_INLINE void find_fence_state(struct ef_fence_check *check, __u64 exec_id)
{
    const struct ef_fence_view *view = &check->view;
    const struct ef_process *process = ef_process_of(ef_current_task());
    const struct ef_fence_state *found =
        ef_fence_state_find(process, view->id, view->policy_ref.epoch);

    if (found && process->exec_id == exec_id) {
        check->fence_state = *found;
        check->report.caller = (__u8)ef_fence_state_caller(found);
        check->unset = ef_fence_state_expect(&check->fence_state);
        return;
    }
    check->fence_state = (struct ef_fence_state){
        .fence = view->id, .epoch = view->policy_ref.epoch, .level = view->level};
    check->report.caller = EF_CALLER_OUTSIDER;
    /*
     * A stale record gets no grants, nor does a missing one in an untracked fence. Either may be an
     * insider's, which must not get back the grants that it lost.
     */
    if (found)
        return;
    if (view->starter == ef_current_pid()) {
        check->unset = check->fence_state.held = check->fence_state.kept = EF_EVERY_GRANT;
        check->fence_state.role = EF_ROLE_COMMAND | EF_ROLE_KEPT;
    } else if (!view->untracked) {
        check->fence_state.held = EF_EVERY_GRANT;
        check->fence_state.role = EF_ROLE_COMMAND;
    }
}

/* When `run` starts inside a tag or a binding, its command also gets that fence's plain grants. */
EF_GLOBAL int ef_check_welcome_run(struct ef_fence_check *check)
{
    if (!check || check->view.origin == EF_ORIGIN_RUN)
        return 0;

    const union ef_verdict *constants = ef_constants_of(check->view.policy_ref, EF_START_OUTSIDER);
    __u64 names = constants ? constants->entry.plain_grants : 0;

    check->fence_state.held |= names;
    check->fence_state.kept |= names;
    if (check->fence_state.role)
        check->fence_state.role |= EF_ROLE_KEPT;
    return 0;
}

EF_GLOBAL int ef_check_prepare(struct ef_exec_context *context, struct ef_fence_check *check,
                               __u64 exec_id)
{
    if (!context || !check)
        return 0;
    find_fence_state(check, exec_id);
    if (context->exec.starts_run)
        ef_check_welcome_run(check);
    if (check->view.policy_ref.guards & EF_GUARD_LOANS)
        ef_check_borrow(context, check);

    struct ef_program_verdict *program = &context->verdict.program;

    program->to = 0;
    program->under = 0;
    if (check->fence_state.held && check->view.policy_ref.programs)
        ef_path_match(ef_context_path(context), check->view.policy_ref.word, program);
    check->entitled = check->borrowed |
                      ef_fence_state_entitle(&check->fence_state, program, context->exec.is_script);
    return 0;
}

/* Answers the question of abi/query.h, and passes the calls of abi/masks.h on. */
#include "abi/query.h"
#include "abi/masks.h"
#include "exec/scan.h"
#include "hooks/guards.h"
#include "lib/hook.h"
#include "lib/path.h"
#include "lib/process.h"

#define ENTRY_SIZE_MAX (32U << 16) /* the kernel's limit, with the largest pages */

EF_GLOBAL int ef_query_answer(struct ef_exec_context *context, __u64 entry, __u64 program)
{
    struct task_struct *task = ef_current_task();

    if (!context)
        return EF_ANSWER_UNREADABLE;
    context->environment = (struct ef_environment){
        .start = entry, .size = ENTRY_SIZE_MAX, .count = 1, .pointer_size = sizeof(__u64)};

    long size = bpf_probe_read_user_str(context->path.text, EF_PATH_MAX, EF_POINTER(void, program));

    if (size < 0 && program)
        return EF_ANSWER_UNREADABLE;
    ef_path_was_read(&context->path, size);
    context->has_path = true;

    EF_EACH_FENCE (&context->exec, i) {
        struct ef_fence_check *check = &context->exec.checks[i];

        if (!ef_view_enforces(&check->view) || !ef_view_may_judge(&check->view))
            continue;
        ef_check_prepare(context, check, BPF_CORE_READ(task, self_exec_id));
        ef_check_scan_envp(context, check, 0);
        if (check->unreadable)
            return EF_ANSWER_UNREADABLE;
        if (check->violations != 0)
            return EF_ANSWER_REFUSED;
    }
    return EF_ANSWER_PASSES;
}

EF_GLOBAL int ef_view_sees_under(const struct ef_fence_view *view)
{
    const struct ef_fence_state *own = view ? ef_fence_state_of(ef_current_task(), view) : NULL;

    return own && (own->held & own->under);
}

/* Returning 0 leaves the call to the kernel. */
EF_INLINE int answer(const __u64 *arguments, struct ef_attempt *attempt EF_UNUSED)
{
    __u64 entry = arguments[1];
    __u64 program = arguments[2];

    if ((int)arguments[0] != EF_QUERY && (int)arguments[0] != EF_MASK_CALL)
        return 0;

    struct ef_fence_stack stack = {0};
    bool is_fenced = ef_stack_find(&stack) != 0;

    if ((int)arguments[0] == EF_MASK_CALL && !is_fenced && arguments[2] >> 32 == EF_MASK_REPORT)
        return -ef_mask_call_report(arguments[1], arguments[3]);
    if ((int)arguments[0] == EF_MASK_CALL)
        return is_fenced ? -EF_MASK_REFUSED
                         : -ef_mask_call_answer(arguments[2] >> 32, arguments[1],
                                                (__u32)arguments[2], (__u32)arguments[3]);
    if (!is_fenced)
        return -EF_ANSWER_UNFENCED;
    if (entry == 0)
        return program != EF_QUERY_UNDER || ef_view_sees_under(&stack.views[0])
                   ? -EF_ANSWER_PASSES
                   : -EF_ANSWER_REFUSED;

    struct ef_exec_context *context = ef_context_claim();

    ef_context_open(context, &stack);

    int result = ef_query_answer(context, entry, program);

    ef_context_release(context);
    return -result;
}

/* An answer is only advice, and a caller that gets none asks again. */
EF_HOOK_WITHOUT_BACKSTOP(answer, "task_prctl", "security_task_prctl")

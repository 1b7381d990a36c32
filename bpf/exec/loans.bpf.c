#include "exec/loans.h"
#include "abi/grants.h"
#include "exec/pause.h"
#include "exec/scan.h"
#include "lib/task.h"

#define FILTERS_MAX 32

/*
 * Whether the current process is traced, in a user namespace or under a seccomp listener. Another
 * process can then choose what it loads or runs.
 */
EF_GLOBAL int ef_task_is_controllable(void)
{
    struct task_struct *task = ef_current_task();
    struct seccomp_filter *filter = BPF_CORE_READ(task, seccomp.filter);

    /* In a user namespace anyone can mount a file over the program, or over its libraries. */
    if (BPF_CORE_READ(task, cred, user_ns, level) != 0)
        return true;
    if (BPF_CORE_READ(task, ptrace) && !ef_pause_is_traced())
        return true;
    /* A filter's listener can answer an open with a file of its own. */
    for (int i = 0; i < FILTERS_MAX && filter && !BPF_CORE_READ(filter, notif); i++)
        filter = BPF_CORE_READ(filter, prev);
    return filter != NULL;
}

/*
 * The interpreter opens a script again, by the path that the caller gave. A link there could have
 * been changed by then, so that path has to be an approved interpreter path.
 */
EF_INLINE bool script_is_certain(struct ef_exec_context *context, __u64 policy_ref)
{
    context->has_path = false;
    ef_path_was_read(&context->path,
                     bpf_probe_read_kernel_str(context->path.text, EF_PATH_MAX,
                                               EF_POINTER(void, context->script_name)));
    return context->path.real &&
           ef_path_match_from(&context->path, policy_ref, true, &context->verdict) &&
           context->verdict.client.is_interpreter_path;
}

EF_GLOBAL int ef_check_borrow(struct ef_exec_context *context, struct ef_fence_check *check)
{
    if (!context || !check)
        return 0;

    __u64 policy_ref = check->view.policy_ref.word;
    const struct ef_lend_client_verdict *client = &context->verdict.client;

    if (!ef_path_match_from(ef_context_path(context), policy_ref, true, &context->verdict)) {
        check->fence_state.held = 0;
        return 0;
    }

    __u64 borrowed = ef_fence_state_borrow(&check->fence_state, client,
                                           check->report.caller == EF_CALLER_OUTSIDER);

    if (!borrowed || !context->path.real || ef_task_is_controllable())
        return 0;
    check->is_interpreted = context->exec.is_script || client->is_interpreter_path;
    if (context->exec.is_script && !script_is_certain(context, policy_ref))
        return 0;
    if (context->exec.is_script)
        check->fence_state.kept |= borrowed;
    check->borrowed = borrowed;
    return 0;
}

EF_INLINE void vet(struct ef_exec_context *context, bool in_block)
{
    EF_EACH_FENCE (&context->exec, i) {
        struct ef_fence_check *check = &context->exec.checks[i];

        if (!check->borrowed)
            continue;
        if (in_block)
            ef_check_scan_block(context, check, EF_SCAN_LOADERS);
        else
            ef_check_scan_envp(context, check, EF_SCAN_LOADERS);
        if (check->violations != 0 || check->unreadable)
            check->entitled &= ~check->borrowed;
        check->violations = 0;
        check->missing = 0;
        check->unreadable = false;
    }
}

EF_GLOBAL int ef_exec_vet_block(struct ef_exec_context *context)
{
    if (context)
        vet(context, true);
    return 0;
}

EF_GLOBAL int ef_exec_vet_envp(struct ef_exec_context *context)
{
    if (context)
        vet(context, false);
    return 0;
}

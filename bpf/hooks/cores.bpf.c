/* Keeps a holder or an outsider from dumping its core, which would hold its secrets. */
#include "lib/reach.h"
#include "lib/task.h"

EF_GLOBAL int ef_core_refused(struct ef_attempt *attempt)
{
    struct ef_fence_stack stack = {0};
    int refused = false;

    if (!attempt)
        return false;
    attempt->kind = EF_KIND_CORE;
    ef_stack_find(&stack);
    EF_EACH_FENCE (&stack, i) {
        const struct ef_fence_view *view = &stack.views[i];

        if (ef_view_may_judge(view) && ef_view_shields(view, EF_ADDRESS(ef_current_task())))
            refused |= ef_attempt_object(attempt, view);
    }
    return refused;
}

/*
 * Refuses a core dump at cred_prepare, since no LSM hook exists for dumps. A dump begins by copying
 * the task's credentials, and is given up if that fails: before a file is made or a collector such
 * as systemd-coredump is started, and with the exit status unchanged. A task with PF_SIGNALED
 * copies them for nothing else.
 */
EF_INLINE int dump_core(const __u64 *arguments EF_UNUSED, struct ef_attempt *attempt)
{
    __u32 flags = bpf_get_current_task_btf()->flags;

    return (flags & (PF_SIGNALED | PF_EXITING)) == PF_SIGNALED && ef_core_refused(attempt) ? -EPERM
                                                                                           : 0;
}

EF_HOOK_WITHOUT_BACKSTOP(dump_core, "cred_prepare", "security_prepare_creds")

/* The backstop. The kernel writes nothing of a dump while SIGKILL is pending. */
EF_INLINE int cut_core_short(const __u64 *arguments EF_UNUSED, struct ef_attempt *attempt)
{
    attempt->quiet = true;
    return ef_core_refused(attempt) ? ef_signal_self(SIGKILL) : 0;
}

EF_PROBE(fb_last_dump_core, "dump_emit", cut_core_short, EF_STAGE_LAST)

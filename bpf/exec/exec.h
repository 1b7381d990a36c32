/* What the two exec hooks and the finishing of a paused exec have in common. */
#pragma once

#include "exec/scan.h"

/*
 * Whether `bprm` is at an interpreter. The hook runs once for a script, and once per interpreter.
 */
EF_INLINE bool ef_exec_is_interpreted(struct linux_binprm *bprm)
{
    return BPF_CORE_READ(bprm, interp) != BPF_CORE_READ(bprm, filename);
}

EF_INLINE bool ef_check_strips(const struct ef_fence_check *check)
{
    return check->view.policy_ref.mode == EF_MODE_STRIP;
}

/* Marks the fence as objecting to what its latest scan found. */
EF_INLINE void ef_check_object(struct ef_fence_check *check, enum ef_action action)
{
    check->objects = true;
    check->report.action = (__u8)action;
    check->report.missing = check->missing;
    check->report.unreadable = check->unreadable && action != EF_ACTION_STRIPPED;
}

/*
 * Prepares each check, and marks as objecting the fences that cannot judge this task: a user's, for
 * a task that is not that user's own, and one of too many. Returns whether there is such a fence.
 */
int ef_exec_prepare(struct ef_exec_context *context, __u64 exec_id, __u32 refusal);

/* Whether any of the fences does more than audit. */
int ef_exec_is_enforced(const struct ef_exec *exec);

/*
 * The two judgements of a block, which return whether the exec must not run. Fences that enforce or
 * audit judge it as it was passed. After stripping, all that do not audit judge what is left, which
 * may lack a required name.
 */
int ef_exec_judge_as_passed(struct ef_exec_context *context);
int ef_exec_judge_as_stripped(struct ef_exec_context *context);

/* Makes the process an insider, holding the grants that its exec really carried, and no others. */
int ef_exec_admit(const struct ef_exec *exec, struct ef_process *process);

/* Sends an event for each objecting fence. `process` has the name of the caller, or is NULL. */
int ef_exec_report(struct ef_exec *exec, const struct ef_process *process);

/* Drops the script's path, which the first hook left for the second. */
int ef_exec_forget_script(struct ef_process *process, __u32 pid);

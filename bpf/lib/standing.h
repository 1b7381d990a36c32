/* A process's standing: which fences it is an insider of, and which grants it holds there. */
#pragma once

#include "abi/grants.h"
#include "lib/fence_stack.h"
#include "lib/task.h"

/* A thread that calls exec takes over its leader's id and start time, so both last for life. */
EF_INLINE struct ef_standing *ef_standing_of(struct task_struct *task)
{
    __u32 pid = (__u32)BPF_CORE_READ(task, tgid);
    struct ef_standing *standing = bpf_map_lookup_elem(&standings, &pid);

    if (!standing || standing->start_time != BPF_CORE_READ(task, group_leader, start_time))
        return NULL;
    return standing;
}

/* The task's membership in a fence. An exec that no hook saw leaves it with none. */
EF_INLINE const struct ef_membership *ef_membership_of(struct task_struct *task,
                                                       const struct ef_fence_view *view)
{
    const struct ef_standing *standing = ef_standing_of(task);

    if (!standing || standing->exec_id != BPF_CORE_READ(task, self_exec_id))
        return NULL;
    return ef_membership_find(standing, view->id, view->policy_ref.epoch);
}

/* Returns the task's enum ef_caller in a fence. */
int ef_standing_caller(__u64 task, const struct ef_fence_view *view);

/* Whether the current task is the command of `run`, in a fence that protects files from tools. */
int ef_view_sees_command(const struct ef_fence_view *view);

/*
 * Gives the task at `address` a record like `model`, at its user's expense. Returns false if there
 * is no room. The caller then marks the process's fences as untracked.
 */
int ef_standing_add(__u64 address, const struct ef_standing *model);

/* Removes what is kept for a process, unless its id is already a later one's. */
int ef_standing_remove(__u32 pid, __u64 start_time);

EF_INLINE void ef_standing_clear_memberships(struct ef_standing *standing)
{
    for (int i = 0; standing && i < EF_NESTING_MAX; i++)
        standing->memberships[i].fence = 0;
}

/* The current process's record, made without memberships if there is none. NULL if none fits. */
EF_INLINE struct ef_standing *ef_standing_make(__u64 exec_id)
{
    struct task_struct *task = ef_current_task();
    struct ef_standing *standing = ef_standing_of(task);

    if (standing || !ef_standing_add(EF_ADDRESS(task), NULL))
        return standing;
    standing = ef_standing_of(task);
    if (standing)
        standing->exec_id = exec_id;
    return standing;
}

/* A process's record: which fences it is an insider of, and which grants it holds there. */
#pragma once

#include "abi/grants.h"
#include "lib/fence_stack.h"
#include "lib/task.h"

/* A thread that calls exec takes over its leader's id and start time, so both last for life. */
EF_INLINE struct ef_process *ef_process_of(struct task_struct *task)
{
    __u32 pid = (__u32)BPF_CORE_READ(task, tgid);
    struct ef_process *process = bpf_map_lookup_elem(&standings, &pid);

    if (!process || process->start_time != BPF_CORE_READ(task, group_leader, start_time))
        return NULL;
    return process;
}

/* The task's state in a fence. An exec that no hook saw leaves it with none. */
EF_INLINE const struct ef_fence_state *ef_fence_state_of(struct task_struct *task,
                                                         const struct ef_fence_view *view)
{
    const struct ef_process *process = ef_process_of(task);

    if (!process || process->exec_id != BPF_CORE_READ(task, self_exec_id))
        return NULL;
    return ef_fence_state_find(process, view->id, view->policy_ref.epoch);
}

/* Returns the task's enum ef_caller in a fence. */
int ef_process_caller(__u64 task, const struct ef_fence_view *view);

/* Whether the current task is the command of `run`, in a fence that protects files from tools. */
int ef_view_sees_command(const struct ef_fence_view *view);

/*
 * Gives the task at `address` a record like `model`, at its user's expense. Returns false if there
 * is no room. The caller then marks the process's fences as untracked.
 */
int ef_process_add(__u64 address, const struct ef_process *model);

/* Removes what is kept for a process, unless its id is already a later one's. */
int ef_process_remove(__u32 pid, __u64 start_time);

EF_INLINE void ef_process_clear_fence_states(struct ef_process *process)
{
    for (int i = 0; process && i < EF_NESTING_MAX; i++)
        process->fence_states[i].fence = 0;
}

/* The current process's record, made without fence states if there is none. NULL if none fits. */
EF_INLINE struct ef_process *ef_process_make(__u64 exec_id)
{
    struct task_struct *task = ef_current_task();
    struct ef_process *process = ef_process_of(task);

    if (process || !ef_process_add(EF_ADDRESS(task), NULL))
        return process;
    process = ef_process_of(task);
    if (process)
        process->exec_id = exec_id;
    return process;
}

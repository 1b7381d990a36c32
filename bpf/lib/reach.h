/*
 * Which processes `seal` protects from another's signals, changes of limits and reads of cmdline.
 */
#pragma once

#include "lib/hook.h"

/* A request to stop, go on or end. None dumps a core, and none is known to open a debugger. */
EF_INLINE bool ef_signal_is_harmless(__u32 signal)
{
    return signal == 0 || signal == SIGHUP || signal == SIGINT || signal == SIGKILL ||
           signal == SIGTERM || (signal >= SIGCONT && signal <= SIGTTOU);
}

/* Returns whether a task has secrets: it is a holder, an outsider, or outside the fence. */
int ef_view_shields(const struct ef_fence_view *view, __u64 task);

/* Whether the fence is sealed, and shields this task from the current one. */
int ef_view_seals_off(const struct ef_fence_view *view, __u64 task);

/* Reports the attempt to each sealed fence that shields `target`. Returns whether any refuses. */
int ef_reach_refuses(struct ef_attempt *attempt, __u64 target);

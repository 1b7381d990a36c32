/* Stores each run's summary, for `why` and `status`. */
#pragma once

#include <jansson.h>

#include "daemon/state/runs.h"

void ef_run_summaries_keep(struct ef_fence_entry *entry, const char *text);

/*
 * Returns those of the user's runs, oldest first, each with its `cgroup`, the time at which it
 * `started`, and any `setuid` program that went without its rights. If there are fences `around`
 * the caller, only they count, and otherwise the latest few.
 */
json_t *ef_run_summaries_list(const struct ef_runs *runs, uid_t user, const uint64_t *around,
                              size_t around_count);

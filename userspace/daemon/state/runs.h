/*
 * The fences of `run`. Each is removed when it is empty, with its private folders. Its summary is
 * stored for `why` and `status`.
 */
#pragma once

#include <jansson.h>

#include "daemon/registry/registry.h"
#include "daemon/state/private_folders.h"

/* A run's summary. It outlives the fence, so that `why` can give it again. */
struct ef_run_summary {
    char *text; /* JSON, or NULL */
    char *cgroup;
    int64_t started; /* in nanoseconds since 1970 */
};

struct ef_run {
    struct ef_runs *runs;
    uint64_t fence;
    struct sd_event_source *watch;
    char *private_folder; /* or NULL */
    struct ef_run_summary summary;
};

/* The violations of a fence that has gone, kept for the `run` that is about to ask. */
struct ef_finished_run {
    uint64_t fence;
    uint64_t violations;
    uid_t owner;
    struct ef_run_summary summary;
};

/* The owner fills in `registry`, and the loop and the callback of `cleanups`. */
struct ef_runs {
    struct ef_registry *registry;
    struct ef_cleanups cleanups;
    struct ef_finished_run finished[1024]; /* a ring, in which the newest replaces the oldest */
    size_t finished_count;                 /* since the daemon started */
};

/* For the registry's callbacks. They leave alone the fences that root tagged or bound. */
void ef_runs_watch(struct ef_runs *runs, struct ef_fence_entry *entry);
void ef_runs_retire(struct ef_runs *runs, struct ef_fence_entry *entry,
                    const struct ef_fence *last);

/* Gives the private folders that an earlier daemon made back to their fences, or removes them. */
void ef_runs_adopt_folders(struct ef_runs *runs);

/* Removes the fence's cgroup if it is empty, and `user` is its owner or root. */
void ef_runs_finish(const struct ef_runs *runs, uint64_t fence, uid_t user);

/* Counts the violations of a fence of `run` that stands, or has lately gone. */
int ef_runs_count_violations(const struct ef_runs *runs, uint64_t fence, uid_t user,
                             uint64_t *violations, struct ef_error *error);

/* Stops watching. A later daemon takes over. */
void ef_runs_close(struct ef_runs *runs);

void ef_run_summaries_keep(struct ef_fence_entry *entry, const char *text);

/*
 * Returns those of the user's runs, oldest first, each with its `cgroup`, the time at which it
 * `started`, and any `setuid` program that went without its rights. If there are fences `around`
 * the caller, only they count, and otherwise the latest few.
 */
json_t *ef_run_summaries_list(const struct ef_runs *runs, uid_t user, const uint64_t *around,
                              size_t around_count);

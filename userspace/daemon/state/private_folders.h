/*
 * The folders of `private` rules. A fence has one folder of root's, and in it a numbered one of its
 * owner's for each name. Only a helper with the owner's uid ever looks inside those.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "daemon/quota.h"

/* Not under /run, which is small and often mounted noexec: builds run what they put in TMPDIR. */
#define EF_STATE_FOLDER "/var/lib/envfence"
#define EF_PRIVATE_FOLDER EF_STATE_FOLDER "/private"

/* The removals that are under way. */
struct ef_cleanups {
    struct sd_event *loop;
    void (*finished)(void *context, uint64_t fence);
    void *context;
    LIST_HEAD(, ef_cleanup_job) jobs;
};

/* Sets `*made` to the fence's folder as soon as that exists, so it may be set after a failure. */
int ef_private_make(uint64_t fence, const struct ucred *owner, size_t count, char **made,
                    struct ef_error *error);

/* Starts the removal, and calls `finished` when it is over. */
void ef_private_remove(struct ef_cleanups *cleanups, uint64_t fence, const char *folder);
bool ef_private_is_being_removed(const struct ef_cleanups *cleanups, uint64_t fence);

/* Counts the removals under way against their owners' quota, since an owner can stall one. */
void ef_private_count(const struct ef_cleanups *cleanups, struct ef_usage *usage);

/* Stops waiting for removals. A later daemon finishes them. */
void ef_private_clear(struct ef_cleanups *cleanups);

/* Removes every private folder and waits for that, for `unload`. */
void ef_private_purge(void);

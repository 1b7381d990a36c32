/*
 * The daemon's list of the fences in the kernel, with their images and totals. Nothing here calls
 * the kernel. The functions of fences.h and images.h do, and update this list.
 */
#pragma once

#include <stdint.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "abi/state.h"
#include "base/index.h"
#include "daemon/registry/image_table.h"

/* Users choose the names, so beyond this many theirs are counted under one, "(others)". */
#define EF_TOTALS_MAX 256

/* The counters of all the fences that have had one policy name since the daemon started. */
struct ef_total {
    STAILQ_ENTRY(ef_total) all;
    char *policy;
    struct ef_counters counters;
};

struct ef_totals {
    STAILQ_HEAD(, ef_total) all;
    struct ef_index by_policy;
    size_t count;
};

/* Adds what a fence of `owner` has counted between two readings of it. */
void ef_totals_add(struct ef_totals *totals, const char *policy, uid_t owner,
                   const struct ef_counters *before, const struct ef_counters *now);

uint64_t ef_counters_sum(const struct ef_counters *counters);

struct ef_fence_entry {
    TAILQ_ENTRY(ef_fence_entry) all;
    uint64_t id;
    uid_t owner;
    enum ef_origin origin;
    char *path;                    /* "" if it is not known */
    struct ef_loaded_image *image; /* NULL for a canary */
    struct ef_counters accounted;  /* how much of its counters is in the totals */
    bool being_made;               /* its mkdir has not returned, so it has no path yet */
    bool vanished;                 /* it has left the kernel, whose notice may still be queued */
    bool untracked;                /* see ef_fences_recover_untracked */
    struct ef_run *run;            /* belongs to state/runs.c */
};

/* Through these the registry tells the rest of the daemon what happened, without knowing it. */
struct ef_registry_callbacks {
    void (*added)(void *context, struct ef_fence_entry *entry);
    void (*swapped)(void *context, struct ef_fence_entry *entry);
    /*
     * The entry is freed afterwards. `last` is the fence's final state, or NULL if that was lost.
     */
    void (*retired)(void *context, struct ef_fence_entry *entry, const struct ef_fence *last);
    void (*untracked_changed)(void *context, struct ef_fence_entry *entry);
    void (*image_unused)(void *context);
    void *context;
};

struct ef_registry {
    struct ef_guard *guard;
    struct ef_registry_callbacks callbacks;
    TAILQ_HEAD(, ef_fence_entry) fences; /* oldest first */
    struct ef_index by_id;
    size_t being_made; /* how many entries have that mark */
    struct ef_image_table images;
    struct ef_totals totals;
};

void ef_registry_init(struct ef_registry *registry, struct ef_guard *guard,
                      const struct ef_registry_callbacks *callbacks);
/* Forgets the fences and the totals, with no callback. The images are left to ef_images_close. */
void ef_registry_clear(struct ef_registry *registry);

struct ef_fence_entry *ef_registry_find(const struct ef_registry *registry, uint64_t id);

/* Adds a fence that is not listed yet, and takes a reference to its image. `path` may be NULL. */
struct ef_fence_entry *ef_registry_add(struct ef_registry *registry, uint64_t id,
                                       const struct ef_fence *fence, const char *path);
void ef_registry_swap(struct ef_registry *registry, struct ef_fence_entry *entry,
                      struct ef_loaded_image *image, enum ef_origin origin);
/* Removes a fence's entry. `last` is as for the callback, and is counted even for an unknown id. */
void ef_registry_retire(struct ef_registry *registry, uint64_t id, const struct ef_fence *last);

void ef_registry_mark_being_made(struct ef_registry *registry, struct ef_fence_entry *entry,
                                 bool being_made);
void ef_registry_mark_untracked(struct ef_registry *registry, struct ef_fence_entry *entry,
                                bool untracked);

/* Brings the totals up to date with a new reading of the fence's counters. */
void ef_registry_account(struct ef_registry *registry, struct ef_fence_entry *entry,
                         const struct ef_counters *now);

/* Adds each fence to its owner's usage. */
void ef_registry_count(const struct ef_registry *registry, struct ef_usage *usage);

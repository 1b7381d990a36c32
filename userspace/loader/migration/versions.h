/*
 * The earlier versions of the pinned state. Each converts straight to the current layouts, so a new
 * version takes one more row in versions.c, and whatever changes the compiler then asks for in the
 * rows before it.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "abi/record.h"

struct ef_version {
    uint32_t number;
    /* Both lists end with NULL. Neither has `state`, which every version replaces. */
    const char *const *replaced_maps;
    const char *const *shared_maps; /* those that this version's programs use as they are */
    size_t state_size;
    size_t fence_size;
    /* Each fills in a zeroed struct. */
    void (*convert_state)(const void *earlier, struct ef_state *state);
    void (*convert_fence)(const void *earlier, struct ef_fence *fence);
    void (*convert_tables)(struct ef_tables *tables);
    /*
     * Returns a new record, and changes `*size`. Returns NULL for one that is not this version's.
     */
    void *(*convert_record)(const void *earlier, size_t *size);
};

/* Returns NULL unless it is an earlier version. They are numbered from 1, with no gap. */
const struct ef_version *ef_version_find(uint32_t number);

/* For a record of the ring. Returns NULL unless an earlier version has queued it. */
void *ef_version_convert_record(const void *record, size_t *size);

/* The pinned state of release 0.1.0, in version1.c. */
extern const struct ef_version ef_version_1;

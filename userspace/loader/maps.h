/* The daemon's handles on the guard in the kernel, and what its maps hold. */
#pragma once

#include <sys/types.h>

#include "abi/control.h"
#include "abi/record.h"
#include "loader/programs.h"

#define EF_CANARY_IMAGE 1 /* the ids above it are the daemon's to give out */

struct ef_guard {
    struct ef_programs programs;
    struct ef_programs file_programs; /* without links while no fence needs them */
    struct ef_state *state;
    int cgroups; /* the cgroup2 mount */
    int fences;
    int ring;
    int tiers[EF_TIER_COUNT];
    bool verbose;
    bool adopted;          /* it was in the kernel before this process */
    bool strips_in_daemon; /* --strip-in-daemon or lockdown rules out bpf_probe_write_user */
};

/* Opens the pinned maps, unless they are open. */
int ef_guard_open_maps(struct ef_guard *guard, struct ef_error *error);
void ef_guard_close_maps(struct ef_guard *guard);

enum ef_tier ef_tier_of(const struct ef_tables *tables);
size_t ef_tier_size(enum ef_tier tier);
const char *ef_tier_map_name(enum ef_tier tier);

/* The tables must have been validated. */
int ef_guard_add_tables(const struct ef_guard *guard, uint16_t image,
                        const struct ef_tables *tables);
void ef_guard_remove_tables(const struct ef_guard *guard, enum ef_tier tier, uint16_t image);

/*
 * Appends the keys of a map, which have 32 or 64 bits. A key may be listed twice, or be gone by the
 * time that it is used.
 */
int ef_map_list_keys(int map, uint64_t **keys, size_t *count);

/* Runs the `control` program. The functions below cover its everyday operations. */
int ef_guard_control(const struct ef_guard *guard, struct ef_control *request);

/* Makes the hooks look for tags at this depth. */
void ef_guard_watch_level(const struct ef_guard *guard, unsigned level);

/*
 * Yields -EEXIST if the cgroup is a fence already, -E2BIG if the host has too many, and -EDQUOT if
 * it is a bound cgroup of a user, and the users have too many of those.
 */
int ef_guard_add_fence(const struct ef_guard *guard, uint64_t id, const struct ef_fence *fence);
int ef_guard_read_fence(const struct ef_guard *guard, uint64_t id, struct ef_fence *fence);
int ef_guard_swap_fence(const struct ef_guard *guard, uint64_t id, union ef_policy_ref policy_ref,
                        enum ef_origin origin);
/* The ring then carries a notice, as when the cgroup itself is removed. */
int ef_guard_remove_fence(const struct ef_guard *guard, uint64_t id);
/* Returns how many of the fence's events were dropped since this was last called. */
uint64_t ef_guard_take_lost(const struct ef_guard *guard, uint64_t id);
/* Resets the fence's `untracked`. Yields -EAGAIN if that is no longer `seen`. */
int ef_guard_retrack_fence(const struct ef_guard *guard, uint64_t id, uint64_t seen);

/* Yields -ENOENT if no setuid program went without its rights there. The fence may have gone. */
int ef_guard_read_setuid(const struct ef_guard *guard, uint64_t id, struct ef_setuid_exec *exec);

/* Whether the process has a record, in whatever fence. */
bool ef_guard_is_tracked(const struct ef_guard *guard, pid_t pid);
bool ef_guard_is_insider(const struct ef_guard *guard, pid_t pid, uint64_t id, uint32_t epoch);

/* Adding to and removing from the `fences` map, with the quotas, and telling the daemon. */
#pragma once

#include "lib/accounts.h"

/*
 * Returns 0, -EEXIST, -E2BIG if the host has too many fences, or -EDQUOT if its users have. A fence
 * that is marked `carried` stood before a migration, and so is held to no limit. This is inline
 * because Linux 6.1 takes no argument of a global function as the value of a map update.
 */
EF_INLINE int ef_fence_add(__u64 id, struct ef_fence *fence)
{
    struct ef_state *host = ef_map_only_value(&state);
    int result = -E2BIG;

    if (!host)
        return -ENOENT;
    if (bpf_map_lookup_elem(&fences, &id))
        return -EEXIST;

    bool must = fence->carried || fence->origin == EF_ORIGIN_CANARY;

    fence->carried = false;
    if (!ef_account_take(fence->maker, EF_QUOTA_BOUND, must))
        return -EDQUOT;
    if (__sync_fetch_and_add(&host->fences, 1) < EF_FENCES_MAX || must)
        result = (int)bpf_map_update_elem(&fences, &id, fence, BPF_NOEXIST);
    if (result != 0) {
        __sync_fetch_and_add(&host->fences, -1);
        ef_account_return(fence->maker, EF_QUOTA_BOUND);
    }
    return result;
}

/*
 * The notice carries the counters, and comes after every event of the fence. `last` is room for a
 * copy, which is too large for the stack.
 */
int ef_fence_remove(__u64 id, struct ef_fence *last);

/* Sends the daemon a notice with the fence as it is now. Returns false if there was no room. */
int ef_fence_notify(__u64 id, const struct ef_fence *fence, __u32 type);

/* Notes that a process in this fence lacks the record that it should have. */
int ef_fence_mark_untracked(__u64 id);

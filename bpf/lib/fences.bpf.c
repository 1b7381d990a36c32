#include "lib/fences.h"
#include "lib/accounts.h"
#include "lib/clean_files.h"

EF_GLOBAL int ef_fence_notify(__u64 id, const struct ef_fence *fence, __u32 type)
{
    struct ef_state *host = ef_map_only_value(&state);
    struct ef_notice *notice = NULL;

    if (!host || !fence)
        return false;
    /* A user can make and remove cgroups without end, and must not fill the ring that way. */
    if (fence->maker == 0 || bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) < EF_RING_SIZE / 4)
        notice = bpf_ringbuf_reserve(&ring, sizeof(*notice), 0);
    if (!notice) {
        __sync_fetch_and_add(&host->drops, 1);
        return false;
    }
    __builtin_memset(notice->unused, 0, sizeof(notice->unused));
    notice->type = (__u8)type;
    notice->id = id;
    bpf_probe_read_kernel(&notice->fence, sizeof(notice->fence), fence);
    bpf_ringbuf_submit(notice, 0);
    return true;
}

EF_GLOBAL int ef_fence_remove(__u64 id, struct ef_fence *last)
{
    const struct ef_fence *fence = bpf_map_lookup_elem(&fences, &id);
    struct ef_state *host = ef_map_only_value(&state);

    if (!fence || !host || !last)
        return -ENOENT;
    bpf_probe_read_kernel(last, sizeof(*last), fence);
    if (bpf_map_delete_elem(&fences, &id) != 0)
        return -ENOENT;
    ef_own_files_drop(id);
    ef_clean_files_drop(id);
    __sync_fetch_and_add(&host->fences, -1);
    ef_account_return(last->maker, EF_QUOTA_BOUND);
    if (!ef_fence_notify(id, last, EF_RECORD_FENCE_GONE))
        __sync_fetch_and_add(&host->lost, last->lost);
    return 0;
}

EF_GLOBAL int ef_fence_mark_untracked(__u64 id)
{
    struct ef_fence *fence = bpf_map_lookup_elem(&fences, &id);

    if (fence && __sync_fetch_and_add(&fence->untracked, 1) == 0)
        ef_fence_notify(id, fence, EF_RECORD_FENCE_UNTRACKED);
    return 0;
}

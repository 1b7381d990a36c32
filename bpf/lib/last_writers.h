/*
 * Which files a run's own processes have written lately. `run` asks, so that it does not mask a key
 * which a tool has just made for a test. The answer never opens a file, and a file that has been
 * forgotten counts as written from outside.
 */
#pragma once

#include "lib/own_files.h"

#define EF_LAST_WRITERS_MAX 16384

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, EF_LAST_WRITERS_MAX);
    __type(key, struct ef_file_id);
    __type(value, __u64);
    EF_PINNED;
} last_writers __weak SEC(".maps");

/* Returns the fence, or 0. */
EF_INLINE __u64 ef_last_writer_of(const struct ef_file_id *file)
{
    const __u64 *fence = bpf_map_lookup_elem(&last_writers, file);

    return fence ? *fence : 0;
}

/* `fence` is 0 for a writer that is in no run. */
EF_INLINE void ef_last_writer_note(const struct ef_file_id *file, __u64 fence)
{
    if (ef_last_writer_of(file) == fence)
        return;
    if (fence)
        bpf_map_update_elem(&last_writers, file, &fence, BPF_ANY);
    else
        bpf_map_delete_elem(&last_writers, file);
}

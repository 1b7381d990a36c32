/*
 * The maps that several files use. Each is weak, so that the linker merges the copies from all
 * files into one. Those with EF_PINNED outlive the daemon, and are shared with other builds.
 */
#pragma once

#include "abi/record.h"
#include "lib/kernel.h"

#define EF_PINNED __uint(pinning, LIBBPF_PIN_BY_NAME)

#define EF_CANARIES_MAX 64 /* beyond EF_FENCES_MAX, so that a full host can still be proven */
#define EF_ACCOUNTS_MAX 8192

/* The members of a hash map that takes memory as it grows. */
#define EF_GROWING_HASH(entries, key_type, value_type)                                             \
    __uint(type, BPF_MAP_TYPE_HASH);                                                               \
    __uint(map_flags, BPF_F_NO_PREALLOC);                                                          \
    __uint(max_entries, entries);                                                                  \
    __type(key, key_type);                                                                         \
    __type(value, value_type)

/* A path with its NUL. It is written backwards, from the file up, so it starts anywhere. */
struct ef_path {
    __u32 start;
    __u32 real;                               /* it is whole, and leads from the caller's root */
    __u8 text[EF_PATH_MAX + EF_NAME_MAX + 1]; /* the excess is for the verifier */
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct ef_state);
    EF_PINNED;
} state __weak SEC(".maps");

/* This and `accounts` are preallocated, so that binding a cgroup cannot fail for want of memory. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, EF_FENCES_MAX + EF_CANARIES_MAX);
    __type(key, __u64);
    __type(value, struct ef_fence);
    EF_PINNED;
} fences __weak SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, EF_ACCOUNTS_MAX);
    __type(key, __u32);
    __type(value, struct ef_account);
    EF_PINNED;
} accounts __weak SEC(".maps");

struct {
    EF_GROWING_HASH(EF_PROCESSES_MAX, __u32, struct ef_process);
    EF_PINNED;
} standings __weak SEC(".maps");

/* By process id, the script of an exec under way: the second hook sees only its interpreter. */
struct {
    EF_GROWING_HASH(EF_PROCESSES_MAX / 8, __u32, struct ef_path);
    EF_PINNED;
} scripts __weak SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, EF_RING_SIZE);
    EF_PINNED;
} ring __weak SEC(".maps");

#define EF_TABLES_MAP(name, size)                                                                  \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_HASH_OF_MAPS);                                                   \
        __uint(max_entries, EF_IMAGES_MAX);                                                        \
        __uint(key_size, sizeof(__u32));                                                           \
        EF_PINNED;                                                                                 \
        __array(                                                                                   \
            values, struct {                                                                       \
                __uint(type, BPF_MAP_TYPE_ARRAY);                                                  \
                __uint(map_flags, BPF_F_MMAPABLE);                                                 \
                __uint(max_entries, 1);                                                            \
                __uint(key_size, sizeof(__u32));                                                   \
                __uint(value_size, size);                                                          \
            });                                                                                    \
    } name __weak SEC(".maps")

EF_TABLES_MAP(tables_small, EF_TIER_SMALL_SIZE);
EF_TABLES_MAP(tables_medium, EF_TIER_MEDIUM_SIZE);
EF_TABLES_MAP(tables_large, EF_TIER_LARGE_SIZE);

/* Set by the loader. While it is false, the verifier drops the call of bpf_probe_write_user. */
extern const volatile bool can_write;

/* What a new element of a hash map is copied from. */
#define EF_ZEROES_SIZE (24U << 10)
extern const __u8 zeroes[EF_ZEROES_SIZE];

EF_INLINE void *ef_map_only_value(void *map)
{
    __u32 key = 0;

    return bpf_map_lookup_elem(map, &key);
}

struct ef_matcher {
    const struct ef_tables *tables; /* NULL if the image is gone */
    __u64 capacity;
};

EF_INLINE struct ef_matcher ef_matcher_in(void *tier, __u32 image, __u64 capacity)
{
    void *map = bpf_map_lookup_elem(tier, &image);

    return (struct ef_matcher){map ? ef_map_only_value(map) : NULL, capacity};
}

/* The verifier follows each tier on its own from here, with that tier's capacity as a constant. */
EF_INLINE struct ef_matcher ef_matcher_of(union ef_policy_ref policy_ref)
{
    if (policy_ref.tier == EF_TIER_SMALL)
        return ef_matcher_in(&tables_small, policy_ref.image, EF_TIER_SMALL_SIZE);
    if (policy_ref.tier == EF_TIER_MEDIUM)
        return ef_matcher_in(&tables_medium, policy_ref.image, EF_TIER_MEDIUM_SIZE);
    return ef_matcher_in(&tables_large, policy_ref.image, EF_TIER_LARGE_SIZE);
}

/* See ef_tables_constants. Returns NULL if the image is gone. */
EF_INLINE const union ef_verdict *ef_constants_of(union ef_policy_ref policy_ref,
                                                  enum ef_start start)
{
    struct ef_matcher matcher = ef_matcher_of(policy_ref);

    return matcher.tables ? ef_tables_constants(matcher.tables, matcher.capacity, start) : NULL;
}

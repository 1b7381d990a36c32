#include "lib/own_files.h"

#define INDEXED_MAX 262144
#define INDEXED_PER_USER 16384 /* so that no user can fill the index */

struct ef_own_files {
    __u64 count;
    struct ef_file_id files[EF_OWN_FILES_MAX];
};

/* The fences whose lists have a file, for a writer who knows only the file. */
struct ef_file_owners {
    __u64 fences[EF_NESTING_MAX];
    __u32 user; /* whose share of the index it takes */
    __u32 unused;
};

_Static_assert(sizeof(struct ef_own_files) == 16392, "pinned layout");
_Static_assert(sizeof(struct ef_file_owners) == 40, "pinned layout");

/* By fence. Each has its own room, so that none can push another's files out. */
struct {
    EF_GROWING_HASH(EF_FENCES_MAX, __u64, struct ef_own_files);
    EF_PINNED;
} own_files SEC(".maps");

struct {
    EF_GROWING_HASH(INDEXED_MAX, struct ef_file_id, struct ef_file_owners);
    EF_PINNED;
} file_owners SEC(".maps");

/* By uid, the entries of `file_owners`, and of `watched_files` in clean_files.bpf.c. */
struct {
    EF_GROWING_HASH(EF_ACCOUNTS_MAX, __u32, __s64);
    EF_PINNED;
} owned_counts SEC(".maps");

struct search {
    struct ef_own_files *own;
    struct ef_file_id wanted;
};

static long compare(__u32 index, const struct search *search)
{
    return index < EF_OWN_FILES_MAX &&
                   ef_file_ids_are_equal(&search->own->files[index % EF_OWN_FILES_MAX],
                                         &search->wanted)
               ? EF_LOOP_STOP
               : EF_LOOP_NEXT;
}

/* bpf_loop returns how many steps it took, and the one step too many never matches. */
EF_INLINE struct ef_file_id *find(__u64 fence, __u64 inode)
{
    struct search search = {bpf_map_lookup_elem(&own_files, &fence), ef_file_id_of(inode)};

    if (!search.own)
        return NULL;

    __u64 index = (__u64)bpf_loop(EF_OWN_FILES_MAX + 1, compare, &search, 0) - 1;

    EF_OPAQUE(index);
    return index < EF_OWN_FILES_MAX ? &search.own->files[index] : NULL;
}

EF_GLOBAL int ef_own_files_has(__u64 fence, __u64 inode)
{
    return find(fence, inode) != NULL;
}

/* Changes a user's count, and returns the new one. */
EF_INLINE __s64 count(__u32 user, __s64 change)
{
    bpf_map_update_elem(&owned_counts, &user, zeroes, BPF_NOEXIST);

    __s64 *counted = bpf_map_lookup_elem(&owned_counts, &user);

    return counted ? __sync_fetch_and_add(counted, change) + change : INDEXED_MAX;
}

EF_GLOBAL int ef_file_quota_take(__u32 user)
{
    if (count(user, 1) <= INDEXED_PER_USER)
        return true;
    count(user, -1);
    return false;
}

EF_GLOBAL int ef_file_quota_return(__u32 user)
{
    count(user, -1);
    return 0;
}

/* Takes a fence off a file's owners, and the file out of that fence's list. */
EF_GLOBAL int ef_own_file_release(struct ef_file_id *listed, __u64 fence)
{
    if (!listed || listed->number == 0)
        return 0;

    const struct ef_file_id file = *listed;
    struct ef_file_owners *owners = bpf_map_lookup_elem(&file_owners, &file);
    __u64 others = 0;

    *listed = (struct ef_file_id){0};
    if (!owners)
        return 0;
    for (int i = 0; i < EF_NESTING_MAX; i++) {
        if (owners->fences[i] == fence)
            owners->fences[i] = 0;
        others |= owners->fences[i];
    }

    __u32 user = owners->user;

    if (!others && bpf_map_delete_elem(&file_owners, &file) == 0)
        count(user, -1);
    return 0;
}

/* Returns false if there is no room. The file then stays hidden. */
EF_INLINE bool add_owner(const struct ef_file_id *file, const struct ef_fence_view *view)
{
    struct ef_file_owners *owners = bpf_map_lookup_elem(&file_owners, file);

    if (!owners) {
        const struct ef_file_owners first = {.fences = {view->id}, .user = view->owner};

        if (count(view->owner, 1) <= INDEXED_PER_USER &&
            bpf_map_update_elem(&file_owners, file, &first, BPF_NOEXIST) == 0)
            return true;
        count(view->owner, -1);
        return false;
    }
    for (int i = 0; i < EF_NESTING_MAX; i++) {
        if (__sync_val_compare_and_swap(&owners->fences[i], 0, view->id) == 0)
            return true;
    }
    return false;
}

EF_GLOBAL int ef_own_files_add(const struct ef_fence_view *view, __u64 inode)
{
    if (!view || ef_own_files_has(view->id, inode))
        return 0;

    const struct ef_file_id file = ef_file_id_of(inode);
    __u64 fence = view->id;

    bpf_map_update_elem(&own_files, &fence, zeroes, BPF_NOEXIST);

    struct ef_own_files *own = bpf_map_lookup_elem(&own_files, &fence);

    if (!own)
        return 0;

    struct ef_file_id *oldest =
        &own->files[__sync_fetch_and_add(&own->count, 1) % EF_OWN_FILES_MAX];

    ef_own_file_release(oldest, fence);
    if (add_owner(&file, view))
        *oldest = file;
    return 0;
}

EF_GLOBAL int ef_own_files_revoke(__u64 fence, __u64 inode, const struct ef_fence_stack *stack)
{
    if (!stack || fence == 0)
        return 0;
    EF_EACH_FENCE (stack, i) {
        if (stack->views[i].id == fence)
            return 0;
    }

    struct ef_file_id *listed = find(fence, inode);

    return listed ? ef_own_file_release(listed, fence) : 0;
}

EF_GLOBAL int ef_own_files_note_writer(__u64 inode, const struct ef_fence_stack *stack)
{
    const struct ef_file_id file = ef_file_id_of(inode);
    const struct ef_file_owners *owners = bpf_map_lookup_elem(&file_owners, &file);

    for (int i = 0; owners && i < EF_NESTING_MAX; i++)
        ef_own_files_revoke(owners->fences[i], inode, stack);
    return 0;
}

struct dropping {
    struct ef_own_files *own;
    __u64 fence;
};

static long release_step(__u32 index, const struct dropping *dropping)
{
    ef_own_file_release(&dropping->own->files[index % EF_OWN_FILES_MAX], dropping->fence);
    return EF_LOOP_NEXT;
}

EF_GLOBAL int ef_own_files_drop(__u64 fence)
{
    __u64 key = fence;
    struct dropping dropping = {bpf_map_lookup_elem(&own_files, &key), fence};

    if (!dropping.own)
        return 0;
    bpf_loop(EF_OWN_FILES_MAX, release_step, &dropping, 0);
    bpf_map_delete_elem(&own_files, &key);
    return 0;
}

#include "lib/clean_files.h"

#define WATCHED_MAX 262144

/* Any number of fences may mark one file, so a writer changes only this, which they all compare. */
struct ef_watched_file {
    __u64 version; /* starts at the time, so that no earlier entry's can come back */
    __s64 marks;
    __u32 user; /* whose quota of files it counts against */
    __u32 unused;
};

struct ef_clean_mark {
    struct ef_file_id file;
    __u64 version; /* at which the file is clean; else 0 */
};

struct ef_clean_files {
    __u64 count;   /* of the slots, up to the last that was ever used */
    __u64 pending; /* the version of the file that is being read, or 0 */
    struct ef_clean_mark marks[EF_CLEAN_FILES_MAX];
};

_Static_assert(sizeof(struct ef_watched_file) == 24, "pinned layout");
_Static_assert(sizeof(struct ef_clean_files) == 24016, "pinned layout");
_Static_assert(sizeof(struct ef_clean_files) <= EF_ZEROES_SIZE, "it is made from `zeroes`");

struct {
    EF_GROWING_HASH(EF_FENCES_MAX, __u64, struct ef_clean_files);
    EF_PINNED;
} clean_files SEC(".maps");

struct {
    EF_GROWING_HASH(WATCHED_MAX, struct ef_file_id, struct ef_watched_file);
    EF_PINNED;
} watched_files SEC(".maps");

struct search {
    struct ef_clean_files *clean;
    struct ef_file_id wanted;
    __u64 version;
};

EF_INLINE struct ef_clean_mark *mark_at(struct ef_clean_files *clean, __u64 slot)
{
    EF_OPAQUE(slot);
    if (slot >= EF_CLEAN_FILES_MAX)
        return NULL;

    struct ef_clean_mark *mark = &clean->marks[slot];

    /* Otherwise clang computes the address before the check. */
    __asm__ volatile("" : "+r"(mark));
    return mark;
}

static long compare(__u32 slot, const struct search *search)
{
    const struct ef_clean_mark *mark =
        slot < search->clean->count ? mark_at(search->clean, slot) : NULL;

    return mark && mark->version == search->version &&
                   ef_file_ids_are_equal(&mark->file, &search->wanted)
               ? EF_LOOP_STOP
               : EF_LOOP_NEXT;
}

/* Returns the slot of the fence's mark for this version of the file, or -1. */
EF_GLOBAL int ef_clean_files_find(__u64 fence, __u64 inode, __u64 version)
{
    __u64 key = fence;
    struct search search = {bpf_map_lookup_elem(&clean_files, &key), ef_file_id_of(inode), version};

    if (!search.clean)
        return -1;

    /* bpf_loop returns how many steps it took, and the one step too many never matches. */
    __u32 count = (__u32)search.clean->count;
    __u32 slot = (__u32)bpf_loop(count + 1, compare, &search, 0) - 1;

    return slot < count ? (int)slot : -1;
}

EF_INLINE struct ef_watched_file *find_watched(__u64 inode)
{
    const struct ef_file_id file = ef_file_id_of(inode);

    return bpf_map_lookup_elem(&watched_files, &file);
}

EF_GLOBAL int ef_clean_files_has(__u64 fence, __u64 inode)
{
    const struct ef_watched_file *watched = find_watched(inode);

    return watched && ef_clean_files_find(fence, inode, watched->version) >= 0;
}

EF_GLOBAL int ef_clean_files_note_writer(__u64 fence, __u64 inode)
{
    struct ef_watched_file *watched = find_watched(inode);
    __u64 key = fence;

    if (!watched)
        return 0;

    __u64 version = __sync_fetch_and_add(&watched->version, 1);
    int slot = ef_clean_files_find(fence, inode, version);
    struct ef_clean_files *clean = bpf_map_lookup_elem(&clean_files, &key);
    struct ef_clean_mark *mark = clean && slot >= 0 ? mark_at(clean, (__u32)slot) : NULL;

    if (mark)
        __sync_val_compare_and_swap(&mark->version, version, version + 1);
    return 0;
}

EF_GLOBAL int ef_clean_mark_release(struct ef_clean_mark *mark)
{
    if (!mark || mark->file.number == 0)
        return 0;

    const struct ef_file_id file = mark->file;
    struct ef_watched_file *watched = bpf_map_lookup_elem(&watched_files, &file);

    __sync_lock_test_and_set(&mark->version, 0);
    mark->file = (struct ef_file_id){0};
    if (!watched)
        return 0;

    __u32 user = watched->user;

    if (__sync_fetch_and_add(&watched->marks, -1) == 1 &&
        bpf_map_delete_elem(&watched_files, &file) == 0)
        ef_file_quota_return(user);
    return 0;
}

/* Returns NULL if there is no room, or if another fence is removing the entry at this moment. */
EF_INLINE struct ef_watched_file *watch(const struct ef_file_id *file, __u32 owner)
{
    const struct ef_watched_file first = {.version = bpf_ktime_get_ns(), .marks = 1, .user = owner};
    struct ef_watched_file *watched = bpf_map_lookup_elem(&watched_files, file);

    if (!watched) {
        if (!ef_file_quota_take(owner))
            return NULL;

        bool is_added = bpf_map_update_elem(&watched_files, file, &first, BPF_NOEXIST) == 0;

        if (!is_added)
            ef_file_quota_return(owner);
        watched = bpf_map_lookup_elem(&watched_files, file);
        if (is_added || !watched)
            return watched;
    }
    return __sync_fetch_and_add(&watched->marks, 1) > 0 ? watched : NULL;
}

/*
 * A writer raises the inode's count of writers, and only then the version. So the version is read
 * first here: either it is raised later, or the writer is counted now, or has finished.
 */
EF_GLOBAL int ef_clean_files_begin(__u64 fence, __u32 owner, __u32 slot, __u64 inode)
{
    const struct ef_file_id file = ef_file_id_of(inode);
    __u64 key = fence;

    bpf_map_update_elem(&clean_files, &key, zeroes, BPF_NOEXIST);

    struct ef_clean_files *clean = bpf_map_lookup_elem(&clean_files, &key);
    struct ef_clean_mark *mark = clean ? mark_at(clean, slot) : NULL;

    if (!mark)
        return EF_MASK_REFUSED;
    clean->pending = 0;
    if (ef_file_ids_are_equal(&mark->file, &file) && ef_clean_files_has(fence, inode))
        return EF_MASK_IS_OPEN;
    ef_clean_mark_release(mark);

    struct ef_watched_file *watched = watch(&file, owner);

    if (!watched)
        return EF_MASK_REFUSED;
    mark->file = file;
    if (clean->count <= slot)
        clean->count = (__u64)slot + 1;

    __u64 version = __sync_fetch_and_add(&watched->version, 0);

    if (BPF_CORE_READ(EF_POINTER(struct inode, inode), i_writecount.counter) > 0)
        return EF_MASK_IS_BUSY;
    clean->pending = version;
    return EF_MASK_DONE;
}

EF_GLOBAL int ef_clean_files_confirm(__u64 fence, __u32 slot)
{
    __u64 key = fence;
    struct ef_clean_files *clean = bpf_map_lookup_elem(&clean_files, &key);
    struct ef_clean_mark *mark = clean ? mark_at(clean, slot) : NULL;

    if (!mark || !clean->pending)
        return EF_MASK_REFUSED;
    mark->version = clean->pending;
    return EF_MASK_DONE;
}

static long release_step(__u32 slot, struct ef_clean_files **clean)
{
    ef_clean_mark_release(mark_at(*clean, slot));
    return EF_LOOP_NEXT;
}

EF_GLOBAL int ef_clean_files_drop(__u64 fence)
{
    __u64 key = fence;
    struct ef_clean_files *clean = bpf_map_lookup_elem(&clean_files, &key);

    if (!clean)
        return 0;
    bpf_loop((__u32)clean->count, release_step, &clean, 0);
    bpf_map_delete_elem(&clean_files, &key);
    return 0;
}

/*
 * The guarded files that a fence itself made. It may open those that have a hidden bare name, and
 * delete any. A file stops being its own when a process outside it opens the file for writing.
 */
#pragma once

#include "lib/fence_stack.h"

#define EF_OWN_FILES_MAX 1024 /* of one fence; after that, the oldest is hidden like any other */

struct ef_file_id {
    __u64 number;
    __u32 device;
    __u32 generation;
};

EF_INLINE struct ef_file_id ef_file_id_of(__u64 address)
{
    struct inode *inode = EF_POINTER(struct inode, address);

    return (struct ef_file_id){BPF_CORE_READ(inode, i_ino), BPF_CORE_READ(inode, i_sb, s_dev),
                               BPF_CORE_READ(inode, i_generation)};
}

EF_INLINE bool ef_file_ids_are_equal(const struct ef_file_id *a, const struct ef_file_id *b)
{
    return a->number == b->number && a->device == b->device && a->generation == b->generation;
}

/* A user's share of the indexes of files. The first returns false if it is used up. */
int ef_file_quota_take(__u32 user);
int ef_file_quota_return(__u32 user);

int ef_own_files_has(__u64 fence, __u64 inode);
int ef_own_files_add(const struct ef_fence_view *view, __u64 inode);

/* A task in these fences is about to write to the file. Every other fence loses it. */
int ef_own_files_note_writer(__u64 inode, const struct ef_fence_stack *stack);

/* For a fence that is removed. */
int ef_own_files_drop(__u64 fence);

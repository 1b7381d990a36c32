/*
 * The masked files in which `run` has found no secret: see abi/masks.h. The fence may open and
 * change one, until a process outside it opens the file for writing.
 */
#pragma once

#include "abi/masks.h"
#include "lib/own_files.h"

int ef_clean_files_has(__u64 fence, __u64 inode);

/* These two return an enum ef_mask_answer. */
int ef_clean_files_begin(__u64 fence, __u32 owner, __u32 slot, __u64 inode);
int ef_clean_files_confirm(__u64 fence, __u32 slot);

/*
 * A task is about to write to the file. `fence` is the outermost one around it, whose mark alone
 * goes on holding; or 0.
 */
int ef_clean_files_note_writer(__u64 fence, __u64 inode);

/* For a fence that is removed. */
int ef_clean_files_drop(__u64 fence);

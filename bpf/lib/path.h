/* Paths as text, and what the tables say of them. */
#pragma once

#include "lib/maps.h"

/* Stands for the script that the task's exec left in the `scripts` map. */
#define EF_FILE_SCRIPT 1

/* The real path of a struct file, as the task sees it. bpf_d_path is for LSM hooks only. */
int ef_path_of_file(struct ef_path *path, __u64 file, __u64 task);

/* The path of a struct path, from the top of its own mount namespace, whatever a task sees. */
int ef_path_from_top(struct ef_path *path, __u64 dentry, __u64 mount);

/* Copies the verdict on a file or a lend client. Returns false if there is none. */
int ef_path_match_from(const struct ef_path *name, __u64 policy_ref, __u32 is_client,
                       union ef_verdict *verdict);

/* Returns false if the tables are gone. A path that is not real matches nothing. */
int ef_path_match(const struct ef_path *path, __u64 policy_ref, struct ef_program_verdict *verdict);

/* Finishes a path that a string-reading helper put at the start of `text`. */
EF_INLINE void ef_path_was_read(struct ef_path *path, long size)
{
    path->start = 0;
    path->real = size > 0 && size < EF_PATH_MAX;
}

/* Reads the name of a dentry, cut to fit. */
#define EF_DENTRY_NAME(buffer, dentry)                                                             \
    bpf_probe_read_kernel_str((buffer), sizeof(buffer), BPF_CORE_READ((dentry), d_name.name))

#define EF_NAME_IS(buffer, literal) (bpf_strncmp((buffer), sizeof(buffer), (literal)) == 0)

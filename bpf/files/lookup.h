/* What the tables say of a file, by all of its texts together. */
#pragma once

#include "files/mounts.h"
#include "files/path_text.h"

struct ef_lookup {
    struct ef_path_text_walk walk; /* its `policy_ref` is the caller's to set */
    struct ef_mount_walk mounts;
    __u64 dentry;
    __u64 in_host;       /* `mounts` are the host's, which no tool can forge */
    __u64 met_new_mount; /* one that matters, and that the tables do not know by its device */
    __u64 failed;
    struct ef_path_verdict verdict;
};

/*
 * Each merges what it finds into `verdict`, and returns false if the file cannot be judged. The
 * first starts afresh, unless it is asked with EF_ASK_FOLDED.
 */
int ef_lookup_by_device(struct ef_lookup *lookup, __u64 dentry, __u32 question);
int ef_lookup_by_mounts(struct ef_lookup *lookup, __u64 space, __u32 in_host);

/* Whether the tables are known to have every mount of the file system that matters there. */
int ef_mounts_are_known(__u64 policy_ref, __u64 space, __u64 file_system, __u64 question);

/* Leaves the verdict of the bare name in `walk`. */
int ef_lookup_by_name(struct ef_lookup *lookup, __u32 question, __u32 ignores_case);

/* Whether the file may have other names that differ from this one only in letter case. */
int ef_dentry_ignores_case(__u64 dentry);

/* Returns a mount of the namespace by which the file can be reached, in `mounts.mount`, or 0. */
int ef_lookup_find_mount(struct ef_lookup *lookup, __u64 space);

/* This is inline, since the calls below it take all the frames that there are. */
EF_INLINE bool ef_lookup_by_paths(struct ef_lookup *lookup, __u64 dentry, __u32 question)
{
    __u64 host = EF_ADDRESS(ef_host_namespace());
    __u64 own = EF_ADDRESS(ef_namespace_of(ef_current_task()));

    return ef_lookup_by_device(lookup, dentry, question) &&
           ef_lookup_by_mounts(lookup, host, true) &&
           (own == host || !own || ef_lookup_by_mounts(lookup, own, false));
}

/* What `run` and envfence-mask say to each other, over a SOCK_SEQPACKET socket. */
#pragma once

#include <limits.h>
#include <stdint.h>

#define EF_HELPER_NAME "envfence-mask"

/* The daemon makes this folder. In a run's namespace, the file system of its copies lies there. */
#define EF_COPIES_FOLDER "/run/envfence/copies"

/* Each copy has this name, in a folder of its own. By that name the fence may read it. */
#define EF_COPY_NAME ".envfence-copy"

#define EF_NO_COPY (-1)

/*
 * The helper first sends an int32_t, 0 or an errno, once the namespace stands. It answers each
 * request in the same way.
 */
struct ef_cover_request {
    int64_t size;  /* of the copy, which starts the shared file; EF_NO_COPY only removes the last */
    uint64_t slot; /* a copy takes the place of the earlier one that had this number */
    char path[PATH_MAX]; /* "" for a file that only lies among the copies */
};

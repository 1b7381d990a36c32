/*
 * Reads files as git's HEAD or index has them, with libgit2, which runs no hook, filter or other
 * program.
 *
 * A child process loads that library at the first question. Its start costs more than all the rest
 * of `run`, and a tool may have damaged the repository, or left a FIFO in it. So the child has a
 * time limit, and its death is only an error.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "secrets/git_index.h"

/* It starts zeroed. */
struct ef_git_head {
    pid_t child;
    int socket;
    struct ef_git_index index; /* which often spares the question */
};

/* Ends the child, and forgets the index. A later question starts another. */
void ef_git_head_close(struct ef_git_head *head);

enum ef_git_version {
    EF_GIT_HEAD,
    EF_GIT_INDEX,
};

/* `path` lies below `top`. Yields -ENOENT if there is no such file. A NUL follows the bytes. */
int ef_git_read(struct ef_git_head *head, enum ef_git_version version, const char *top,
                const char *path, char **bytes, size_t *size);

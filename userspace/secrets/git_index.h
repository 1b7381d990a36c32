/*
 * What a repository's index tells without libgit2, whose start would cost more than these answers
 * save. gitformat-index(5) has the format.
 */
#pragma once

#include <time.h>

#include "base/interner.h"

/* The index of the repository that was last asked about. It starts zeroed. */
struct ef_git_index {
    char *top;
    char *bytes;
    size_t size;
    time_t written;
    bool is_unclear; /* it is split, or in a form that is not read here */
    bool has_staged;
};

void ef_git_index_clear(struct ef_git_index *index);

/* False only if the index certainly lacks the file, which lies below `top`. */
bool ef_git_may_track(struct ef_git_index *index, const char *top, const char *path);

/* False only if nothing has been added to the index or removed from it since the last commit. */
bool ef_git_may_have_staged(struct ef_git_index *index, const char *top);

/*
 * Notes each tracked file with the times, inode and size that it had when git last stored it. It
 * notes none if the repository has a filter such as git-crypt, since git then holds other bytes.
 */
void ef_git_index_read(struct ef_git_index *index, const char *top, struct ef_interner *stored);

/* Whether git holds the very bytes of this file, and so would give them to any tool. */
bool ef_git_index_has(const struct ef_interner *stored, const char *top, const char *path);

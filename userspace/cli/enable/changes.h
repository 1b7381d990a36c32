/* Changes to the user's files that can be taken back together. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/strings.h"

struct ef_change;

struct ef_changes {
    struct ef_change *items;
    size_t count;
    sigset_t earlier_mask;
};

/* Until ef_changes_end, a signal that would end the process halfway has to wait. */
struct ef_changes ef_changes_begin(void);
bool ef_changes_are_interrupted(void);
void ef_changes_end(struct ef_changes *changes);

/* Makes the missing folders above a file, and appends their paths to `made`, outermost first. */
int ef_changes_make_folders(struct ef_changes *changes, const char *path, struct ef_strings *made);

/* For envfence's own files: a reader sees the old file or the new one, whole. */
int ef_changes_replace(struct ef_changes *changes, const char *path, mode_t mode, const char *text);

/* For the user's files: it stays the same file, with its links, owner, mode and attributes. */
int ef_changes_edit(struct ef_changes *changes, const char *path, const char *text);

/* Takes all back, the latest first. Says which it could not, and then returns false. */
bool ef_changes_undo(struct ef_changes *changes);

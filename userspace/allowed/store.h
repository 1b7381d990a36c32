/*
 * The lines that `envfence allow` has stored. Each file is a policy in which every line ends with a
 * comment, the words that asked for it. Paths there are real, and are not resolved again.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "policy/policy.h"

#define EF_LABEL_MARK "  # "

enum ef_extent {
    EF_EXTENT_ALWAYS,
    EF_EXTENT_PROJECT,
    EF_EXTENT_ONCE,
};

/*
 * A project is known by its path, its inode and the time that it was made. So no link or rename
 * gives it another's lines.
 */
struct ef_project {
    char *path;
    char *id;
};

/* Of the working folder. Both are NULL if that has gone. */
struct ef_project ef_project_identify(void);
void ef_project_clear(struct ef_project *project);

/* Returns the file's path, or NULL. `fence` counts only for EF_EXTENT_ONCE. */
char *ef_allowed_path(enum ef_extent extent, const struct ef_project *project, uint64_t fence);

/* Loads all that holds for a session. A `fence` of 0 has no lines of its own yet. */
int ef_allowed_load(const struct ef_project *project, uint64_t fence, struct ef_policy *policy);

/* Appends a file's lines with their comments, but for its heading. */
void ef_allowed_read(const char *path, struct ef_strings *lines);
/* Returns the comment of such a line. */
const char *ef_allowed_label(const char *line);

/* Leaves the file as it was unless the lines compile. With none, the file is removed. */
int ef_allowed_write(const char *path, const char *heading, const struct ef_strings *lines,
                     struct ef_error *error);

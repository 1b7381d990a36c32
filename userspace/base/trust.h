/* Whether only root can change what a path leads to. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Yields -EPERM unless only root can write the file at `path` and each folder above it. */
int ef_path_check_trusted(const char *path, struct ef_error *error);

/*
 * Reads a file as ef_file_read does, but yields -EPERM unless it is a regular one that only root
 * can have changed or replaced. Here a folder such as /tmp may lie on the way: it is sticky, so
 * others cannot replace what root owns in it.
 */
int ef_file_read_trusted(const char *path, size_t limit, char **bytes, size_t *size,
                         struct ef_error *error);

/* Returns the folders of a PATH that only root can write, and then perhaps the others. */
char *ef_path_with_roots_first(const char *search, bool with_others);

/* Where a path lies. All paths here are real and absolute. */
#pragma once

#include <stdbool.h>

/* A folder is within itself. */
bool ef_path_is_within(const char *path, const char *folder);

/* Returns the nearest folder at or above `folder` that has a `.git`, or NULL. */
char *ef_repository_around(const char *folder);

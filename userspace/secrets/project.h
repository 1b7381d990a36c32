/* Which folder is the project. All paths here are real and absolute. */
#pragma once

#include <stdbool.h>

bool ef_path_is_within(const char *path, const char *folder);

/* Returns the nearest folder at or above `folder` that has a `.git`, or NULL. */
char *ef_repository_around(const char *folder);

/* Returns the repository around the working folder, or that folder; NULL at or above the home,
 * which may be NULL. */
char *ef_project_find(const char *here, const char *home);

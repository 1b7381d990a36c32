/* Where a path lies. All paths here are real and absolute. */
#pragma once

#include <stdbool.h>

/* A folder is within itself. */
bool ef_path_is_within(const char *path, const char *folder);

/* Returns the nearest folder at or above `folder` that has a `.git`, or NULL. */
char *ef_repository_around(const char *folder);

/*
 * Returns the repository around the working folder, or else that folder. A repository of dotfiles
 * is no project, and nor is the home or a folder above it, for which it returns NULL.
 */
char *ef_project_find(void);

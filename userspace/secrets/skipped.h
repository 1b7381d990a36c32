/* The folders that a search does not enter: they are large, and hold what others have written. */
#pragma once

#include <stdbool.h>

/* Dependencies, build output, and the objects of version control. */
bool ef_project_folder_is_skipped(const char *path);

/* Those, and caches, installed programs, browsers' profiles and encrypted stores. */
bool ef_home_folder_is_skipped(const char *path);

/* Patterns of absolute paths, whose wildcards match no `/`. */
#pragma once

#include "base/strings.h"

/* Returns the pattern for a path. No rule holds an `=`, so that byte becomes a wildcard. */
char *ef_path_quote(const char *path);

/* Returns the pattern for `rest` below a folder. `rest` is empty, or starts with a slash. */
char *ef_path_join(const char *folder, const char *rest);

/* Whether all that `narrow` matches lies at or below something that `wide` matches. */
bool ef_path_covers(const char *wide, const char *narrow);

/* Whether some path lies at or below both patterns. It may miss two that both have wildcards. */
bool ef_paths_overlap(const char *a, const char *b);

/* Appends the paths that exist and match. Unlike glob(3), it gives no meaning to `[`. */
void ef_path_glob(const char *pattern, struct ef_strings *paths);

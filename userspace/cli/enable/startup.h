/* The one line that `enable` adds to the start-up files of bash, zsh and fish. */
#pragma once

#include "base/strings.h"

/*
 * Appends the files that the installed shells and a desktop session read, whether they exist or
 * not.
 */
void ef_startup_list(struct ef_strings *paths);

const char *ef_startup_line(const char *path);
bool ef_startup_has_line(const char *path);

/* Removing the line undoes adding it, byte for byte. Neither replaces a symlink with a file. */
int ef_startup_add_line(const char *path);
int ef_startup_remove_line(const char *path);

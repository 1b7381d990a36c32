/*
 * A version manager puts a shim on PATH in the place of each program that it has installed. Which
 * program the shim starts depends on the manager's own code, and on files that choose a version.
 */
#pragma once

#include "policy/resolve/found_files.h"

bool ef_is_shim(const char *path);

/* If the path is such a shim, adds all of those to `found`. */
void ef_shim_find_code(struct ef_dependencies *dependencies, const char *path);

/* The patterns, below a project's folder, of the files with which any manager chooses a version. */
struct ef_strings ef_shim_projects_files(void);

/*
 * The other shims become their program, but Volta's starts it as a child, which would be a tool. So
 * for such a command this puts the program's Node first on PATH, and returns the program's path.
 * For any other it returns NULL.
 */
char *ef_shim_bypass_volta(const char *command);

/*
 * `enable` puts a folder first on PATH, with a shim for each command: a script whose interpreter is
 * `envfence --enabled`.
 */
#pragma once

#include "cli/framework/command.h"

#define EF_SHIMS_HOME ".local/share/envfence" /* below the home */
#define EF_SHIMS_FOLDER EF_SHIMS_HOME "/bin"
#define EF_SHIMS_OPTION "--enabled"

/* Takes every such folder off this process's PATH, so that it leads to the real programs. */
void ef_shims_leave_path(void);

/* What a shim does. `words` are the shim's path and its arguments. */
int ef_shim_start(const struct ef_command *const *commands, char **words);

/*
 * `enable` puts a folder first on PATH, with a shim for each command: a script whose interpreter is
 * `envfence --enabled`.
 */
#pragma once

#include "cli/framework/command.h"

#define EF_SHIMS_HOME ".local/share/envfence" /* below the home */
#define EF_SHIMS_FOLDER EF_SHIMS_HOME "/bin"
#define EF_SHIMS_OPTION "--enabled"

/* Given this argument, a shim prints the answer and starts nothing. */
#define EF_SHIMS_QUESTION "--envfence-check"
#define EF_SHIMS_ANSWER "this name leads to envfence"

/* Takes every such folder off this process's PATH, so that it leads to the real programs. */
void ef_shims_leave_path(void);

/*
 * Returns the agent's usual name if the command is a link to that agent under another, as Cursor's
 * `agent` is, and has no policy of its own; and else the command. No shim may be on PATH.
 */
const char *ef_shims_usual_name(const char *command);

/* What a shim does. `words` are the shim's path and its arguments. */
int ef_shim_start(const struct ef_command *const *commands, char **words);

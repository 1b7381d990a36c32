/* From the command line to a command's call. Each list of commands ends with NULL. */
#pragma once

#include "cli/framework/command.h"

/* Parses what follows the command's name, up to a NULL, runs it and returns its exit status. */
int ef_command_invoke(const struct ef_command *const *commands, const struct ef_command *command,
                      char **arguments);

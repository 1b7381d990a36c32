/* Checks that a command's name leads to its shim in each shell that the user has. */
#pragma once

#include "base/strings.h"
#include "cli/enable/startup.h"

/*
 * `startup` is as it was before the lines were added. Appends the shells that passed to `fenced`.
 * If one did not, says what the user has to change, and returns false.
 */
bool ef_shell_check(const struct ef_startup *startup, const char *command,
                    struct ef_strings *fenced);

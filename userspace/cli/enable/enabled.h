/*
 * What `enable` keeps in the user's home, beside the shims of shims.h:
 *
 *     start.sh, start.fish   what the start-up files read
 *     changed                the start-up files that got a line
 *     made                   the files and folders that did not exist before
 */
#pragma once

#include "base/error.h"
#include "cli/enable/changes.h"
#include "cli/enable/startup.h"

/* Returns whether `enable` can take this for a command's name. */
bool ef_enabled_is_name(const char *name);
void ef_enabled_list(struct ef_strings *commands);

/* Whether ef_enabled_add would change this file. */
bool ef_enabled_would_change(const struct ef_startup_file *file);

/* These two stop at the first failure, and the caller then undoes `changes`. */

/* Makes the shim, and adds the line to the start-up files. */
int ef_enabled_add(const char *command, const struct ef_startup *startup,
                   struct ef_changes *changes, struct ef_error *error);

/* With the last command, all the rest goes too. */
int ef_enabled_remove(const char *command, struct ef_changes *changes, struct ef_error *error);

/* Finds the files that a script brings in, without running it. */
#pragma once

#include "policy/resolve/variables.h"

struct ef_script_uses {
    struct ef_set sourced;  /* absolute patterns */
    struct ef_set executed; /* the words of its `exec` lines: names, and absolute patterns */
};

void ef_script_uses_clear(struct ef_script_uses *uses);

/*
 * Takes every line for one that is run, whatever its conditions. Adds what the script assigns to
 * `variables`. `folder` is the script's own.
 */
void ef_shell_script_read(const char *script, const char *folder, struct ef_variables *variables,
                          struct ef_script_uses *uses);

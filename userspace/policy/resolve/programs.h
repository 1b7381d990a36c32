/*
 * The kernel knows a program by its real path. So where a PROGRAM leads through symbolic links,
 * rules for the real paths must be added.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "base/strings.h"

/*
 * Appends the patterns of real paths that `program` leads to and does not match itself. Returns
 * false if it gave up on a pattern that covers too many files.
 */
bool ef_program_resolve(const char *program, struct ef_strings *patterns);

/* The first line of a script. */
struct ef_shebang {
    char *interpreter;
    char *command; /* what the interpreter is to start if it is `env`; else NULL */
};

void ef_shebang_clear(struct ef_shebang *shebang);

/* Returns whether the file is a script. */
bool ef_shebang_read(const char *path, struct ef_shebang *shebang);

/* True for a shell, an interpreter or a launcher: a program that runs whatever it is handed. */
bool ef_program_runs_anything(const char *pattern);

/*
 * True for those too, and for the programs whose very job is to print, copy or run what they are
 * given.
 */
bool ef_program_is_general(const char *path);

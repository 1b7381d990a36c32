/* What a variable's name suggests. These guesses shape warnings and advice, never a verdict. */
#pragma once

#include <stdbool.h>

/* True for NPM_TOKEN and DATABASE_URL; false for GIT_AUTHOR_NAME and GIT_CONFIG_KEY_0. */
bool ef_name_looks_secret(const char *name);
/* Sessions and terminals set it, and nobody misses it. */
bool ef_name_is_noise(const char *name);

/* True if the name's value makes a program load or run other code, as LD_PRELOAD's does. */
bool ef_name_loads_code(const char *name);
/* True if the pattern matches some such name. */
bool ef_pattern_may_load_code(const char *pattern);

/*
 * True for short upper-case words joined by `_`. Those are safe to print; other text may be a
 * token.
 */
bool ef_name_looks_conventional(const char *text);

/*
 * Unlike the guesses, these two decide: a lend client gets nothing if its environment has one of
 * the first, nor a script with one of the second. They are patterns, separated by blanks.
 */
extern const char ef_loader_names[];
extern const char ef_interpreter_names[];

/* Names that real tools keep secrets under. Ends with NULL. */
extern const char *const ef_known_secret_names[];

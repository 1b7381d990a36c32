/* The cgroup pattern of one line of the bindings. */
#pragma once

#include <stdbool.h>

#include "base/strings.h"

/* How deep the cgroups lie that a pattern matches. */
unsigned ef_binding_level(const char *pattern);

/* Returns why the word is no pattern, or NULL. */
const char *ef_binding_pattern_fault(const char *pattern);

/* Appends the good patterns that a bad one may have meant. There may be none. */
void ef_binding_pattern_guess(const char *word, struct ef_strings *guesses);

/*
 * Ends each part of the pattern at its first `*`, so that it matches no less and compiles to
 * little. Does so, and returns true, only if some part has another wildcard after a `*`.
 */
bool ef_binding_pattern_simplify(char *pattern);

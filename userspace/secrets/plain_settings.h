/* Which variables are plainly settings, and so may come into a fence though no line lists them. */
#pragma once

#include <stdbool.h>

/*
 * It is an allowlist of values, which is wider for the settings of well-known programs. The caller
 * makes sure that the name is not suspect, and that the finder sees no secret in the value.
 */
bool ef_variable_is_setting(const char *name, const char *value);

/* A client that lacks this variable would silently install from the public registry. */
bool ef_name_chooses_registry(const char *name);

/* The values that a variable may have for the user's programs, as patterns of paths. */
#pragma once

#include <jansson.h>

#include "base/set.h"

/* The working folder, and each folder above it that the user can write. */
#define EF_PROJECT_VARIABLE "ENVFENCE_PROJECT"

struct ef_variables {
    json_t *assigned; /* by name, an array of the values that start-up files give it */
};

void ef_variables_clear(struct ef_variables *variables);

void ef_variables_assign(struct ef_variables *variables, const char *name, const char *pattern);

/* Adds the value in this process's environment, and then those of `variables`, unless it is NULL.
 */
void ef_variables_get(const struct ef_variables *variables, const char *name,
                      struct ef_set *patterns);

/*
 * Adds the absolute paths that those values name. A value may be a list with colons, and a path may
 * start from the working folder or with `~/`.
 */
void ef_variables_get_paths(const struct ef_variables *variables, const char *name,
                            struct ef_set *patterns);

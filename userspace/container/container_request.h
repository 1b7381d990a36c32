/* Finds what a container asks for, in its annotations and its environment. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/*
 * Makes the object that ef_container_read takes, from a bundle's config.json. `fallback` is the
 * default policy, or NULL. Without one, a container that asks for nothing leaves `*request` NULL.
 */
int ef_container_request(const json_t *config, const char *id, const char *fallback,
                         json_t **request, struct ef_error *error);

/* Tells what a GraphQL request would do. GitHub makes repositories and pull requests at one path.
 */
#pragma once

#include "base/strings.h"

#define EF_GRAPHQL_SIZE_MAX (1U << 20)

/*
 * Takes the JSON of a request, and appends the fields that any of its mutations selects, by their
 * real names. Returns NULL, or why the request cannot be judged.
 */
const char *ef_graphql_read(const char *body, size_t size, struct ef_strings *mutations);

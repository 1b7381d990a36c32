/* How much of the daemon and the kernel users may take. Root has no quota. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

enum ef_resource {
    EF_RESOURCE_CONNECTIONS,
    EF_RESOURCE_REQUEST_BYTES,
    EF_RESOURCE_FENCES,
    EF_RESOURCE_IMAGES,
    EF_RESOURCE_IMAGE_BYTES,
    EF_RESOURCE_COUNT,
};

/* What one user would have, and all users together. */
struct ef_usage {
    uid_t user;
    size_t own;
    size_t all;
};

void ef_usage_add(struct ef_usage *usage, uid_t owner, size_t amount);

/* Yields -EDQUOT if the usage is beyond a limit. */
int ef_usage_check(const struct ef_usage *usage, enum ef_resource resource, struct ef_error *error);

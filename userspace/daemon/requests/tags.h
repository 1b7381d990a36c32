/* The fences that root makes of existing cgroups. */
#pragma once

#include "base/strings.h"
#include "control/request.h"
#include "daemon/registry/registry.h"

int ef_tags_set(struct ef_registry *registry, const struct ef_request *request, json_t *answer,
                struct ef_error *error);
int ef_tags_remove(struct ef_registry *registry, uint64_t fence, struct ef_error *error);

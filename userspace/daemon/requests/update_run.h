/* Gives a running fence of `run` new rules. The caller must be outside every fence. */
#pragma once

#include "control/request.h"
#include "daemon/registry/registry.h"

int ef_update_run(struct ef_registry *registry, uid_t user, const struct ef_request *request,
                  struct ef_error *error);

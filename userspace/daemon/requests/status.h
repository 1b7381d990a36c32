/* The parts of `status --json` that tell of the guard, the fences and the bindings. */
#pragma once

#include <jansson.h>

#include "daemon/state/bound.h"

/* A user is shown root's fences and their own. */
void ef_status_fill(struct ef_registry *registry, uid_t user, bool outsiders, json_t *status);

void ef_status_add_bindings(const struct ef_registry *registry, const struct ef_bound *bound,
                            uid_t user, json_t *status);

/* Updates root's fences from the bindings and the policies on disk. */
#pragma once

#include <jansson.h>

#include "daemon/events/drain.h"
#include "daemon/state/bound.h"

/*
 * Rereads the bindings and the policies of tagged cgroups. Everything is compiled and loaded before
 * the first fence changes. A bad file yields -EINVAL.
 */
int ef_reload(struct ef_registry *registry, struct ef_bound *bound, struct ef_drain *drain,
              json_t *answer, struct ef_error *error);

/* Applies the bindings when the daemon starts. Each fault is a warning: see fallback.h. */
void ef_reload_at_start(struct ef_registry *registry, struct ef_bound *bound,
                        struct ef_drain *drain);

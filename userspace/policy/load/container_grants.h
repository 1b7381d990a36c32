/* Adds a container's grants to root's policy, as far as that policy leaves room for them. */
#pragma once

#include "policy/load/container.h"
#include "policy/resolve/clauses.h"

/* Reports a grant that the container asks for, and may not have, at EF_CONTAINER_FILE. */
void ef_container_add_grants(struct ef_clauses *clauses, const struct ef_container *container,
                             struct ef_diagnostics *diagnostics);

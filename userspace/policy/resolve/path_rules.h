/* Replaces each clause that has a PATH with one for each absolute path that it stands for. */
#pragma once

#include "policy/resolve/clauses.h"

void ef_resolve_paths(struct ef_clauses *clauses, const struct ef_load *load,
                      struct ef_diagnostics *diagnostics);

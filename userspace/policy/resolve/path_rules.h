/* Replaces each clause that has a PATH with one for each absolute path that it stands for. */
#pragma once

#include "policy/resolve/clauses.h"

void ef_resolve_paths(struct ef_clauses *clauses, const struct ef_load *load,
                      struct ef_diagnostics *diagnostics);

/* The same for clauses that all protect. */
void ef_resolve_protections(struct ef_clauses *clauses, enum ef_subject subject,
                            struct ef_diagnostics *diagnostics);

/* Under a policy that judges values, a name that the user opens is open, or else that is an error.
 */
#pragma once

#include "policy/resolve/clauses.h"

/*
 * `policy` is what the clauses make so far. Each `--allow NAME` gets a rule that passes any value,
 * and an `allow NAME` that a grant or a `deny` outranks is reported.
 */
void ef_opened_names_resolve(struct ef_clauses *clauses, const struct ef_policy *policy,
                             struct ef_diagnostics *diagnostics);

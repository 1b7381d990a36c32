/* Warnings about a policy that compiles, but is unlikely to do what its writer meant. */
#pragma once

#include "policy/syntax/parser.h"

/* `clauses` are in the order in which they were read, and `tables` are theirs. */
void ef_lint(const struct ef_clause *clauses, size_t count, const struct ef_tables *tables,
             struct ef_diagnostics *diagnostics);

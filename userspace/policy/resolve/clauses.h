/* Turns rules as they were written into those that hold on this host, now. */
#pragma once

#include "policy/load/load.h"
#include "policy/syntax/parser.h"

/* The clauses borrow their strings, from the policy's files and from `texts`. */
struct ef_clauses {
    struct ef_clause *items;
    size_t count;
    struct ef_strings texts;
};

void ef_clauses_clear(struct ef_clauses *clauses);

/* Appends a rule, which is reported at the location of `origin`. `value` may be NULL. */
void ef_clauses_add(struct ef_clauses *clauses, struct ef_clause origin, enum ef_keyword keyword,
                    const char *subject, const char *detail);

/* These append clauses: for the real paths of the grants' programs, and for the lend clients. */
void ef_resolve_programs(struct ef_clauses *clauses, struct ef_diagnostics *diagnostics);
void ef_resolve_lend_clients(struct ef_clauses *clauses, const struct ef_load *load);

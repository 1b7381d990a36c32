/* The kernel's matcher, applied to C strings, and the rule behind a verdict. */
#pragma once

#include "policy/policy.h"

/* The tables must come from the compiler or from ef_image_decode. */
const struct ef_entry_verdict *ef_tables_match(const struct ef_tables *tables, enum ef_start start,
                                               const char *text);
/* Makes every pass over a program's path, as the kernel does. The result is in `to` and `under`. */
struct ef_program_verdict ef_tables_match_program(const struct ef_tables *tables, const char *path);

/*
 * Returns the rule that gave `entry` this verdict. The tables name only a rule that objects, so one
 * that passes is searched for. NULL for an entry that is malformed, ignored or not allowed.
 */
const struct ef_rule *ef_policy_explain(const struct ef_policy *policy,
                                        const struct ef_entry_verdict *verdict, const char *entry,
                                        bool insider);

const struct ef_path_verdict *ef_tables_match_path(const struct ef_tables *tables,
                                                   const char *text);

/* For any other start. The caller takes the member of that start's sort. */
const union ef_verdict *ef_tables_match_any(const struct ef_tables *tables, enum ef_start start,
                                            const char *text);

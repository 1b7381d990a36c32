/*
 * The kernel's matcher, applied to C strings, and the rule behind a verdict. The tables must come
 * from the compiler or from ef_image_decode.
 */
#pragma once

#include "policy/policy.h"

/* These make every pass over the text, as the kernel does. */
struct ef_entry_verdict ef_tables_match(const struct ef_tables *tables, enum ef_start start,
                                        const char *entry);
/* The same for an insider that holds nothing, in a fence that does not enforce. */
struct ef_entry_verdict ef_tables_match_for_tool(const struct ef_tables *tables, const char *entry);
struct ef_program_verdict ef_tables_match_program(const struct ef_tables *tables, const char *path);

/* Whether every entry that starts with these bytes gets the same verdict. */
bool ef_tables_settle(const struct ef_tables *tables, enum ef_start start, const char *bytes,
                      size_t length);

const struct ef_lend_client_verdict *ef_tables_match_client(const struct ef_tables *tables,
                                                            const char *path);
const struct ef_path_verdict *ef_tables_match_path(const struct ef_tables *tables,
                                                   const char *text);

/*
 * Returns the rule that gave `entry` this verdict. The tables name only a rule that objects, so one
 * that passes is searched for. NULL for an entry that is malformed, ignored or not allowed.
 */
const struct ef_rule *ef_policy_explain(const struct ef_policy *policy,
                                        const struct ef_entry_verdict *verdict, const char *entry,
                                        bool insider);

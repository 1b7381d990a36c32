/* From rules to tables. */
#pragma once

#include "policy/policy.h"
#include "policy/resolve/mounts.h"

/*
 * The policy's `grants` and `required` must name all that its rules grant and require. The caller
 * frees `*tables`. Past a limit it returns -E2BIG, and the index of the rule most to blame.
 */
int ef_policy_compile(const struct ef_policy *policy, const struct ef_mounts *mounts,
                      struct ef_tables **tables, size_t *culprit);

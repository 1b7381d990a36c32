/* Gives each credential all its routes, by the policy and the user's settings. */
#pragma once

#include <jansson.h>

#include "policy/policy.h"

/* Returns the "credentials", "services" and "hosts" of broker/settings.h. */
json_t *ef_route_table_make(const struct ef_policy *policy, const json_t *credentials);

/* Whether the policy has a `send` line for this service or name. */
bool ef_policy_sends(const struct ef_policy *policy, const char *name);

/* Whether git's user-level settings name a credential helper. With `is_built_in`, one without a
 * `!`. */
bool ef_git_has_helper(bool is_built_in);

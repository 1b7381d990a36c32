/* The secrets that `run` withholds, and that a sealed fence then keeps from coming back. */
#pragma once

#include "policy/policy.h"

/* A guess, from the value's shape alone: it is mostly a random mix of letters and digits. */
bool ef_value_looks_random(const char *value);

/*
 * Returns the names that the policy withholds from this environment, that look secret by their
 * value, and that only a pattern would pass inside. A rule that names one exactly has the last
 * word. This needs no tables, so that a policy is compiled only once.
 */
struct ef_strings ef_withheld_secrets(const struct ef_policy *policy, char *const *environment);

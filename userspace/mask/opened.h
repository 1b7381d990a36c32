/* What the user has opened reaches every process, whatever its value looks like. */
#pragma once

#include "policy/policy.h"
#include "secrets/search.h"

/*
 * Before the search. The value of a variable with an `allow NAME=*` is then no secret, so a profile
 * that exports it again does not bring a stand-in in its place.
 */
void ef_opened_note_variables(struct ef_secret_search *search, const struct ef_policy *policy);

/* After it. Adds to `found` a `local` rule for each name that has a secret in a shown file. */
void ef_opened_add_shown_names(const struct ef_secret_search *search,
                               const struct ef_policy *policy, struct ef_policy *found);

/* The same, with an `allow` for each of those that the caller has with that value, as from direnv.
 */
void ef_opened_add_rules(const struct ef_secret_search *search, const struct ef_policy *policy,
                         struct ef_policy *found);

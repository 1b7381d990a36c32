/* The steps of agent/setup.h, in their order. */
#pragma once

#include "agent/setup.h"

/* After the search. `kind` has been set. */
void ef_setup_add_rules(struct ef_setup *setup, const struct ef_policy *policy,
                        struct ef_secret_search *search, struct ef_policy *found);

/* Once the fence stands: starts the processes that answer the FIFOs. */
void ef_setup_serve(const struct ef_setup *setup, uint64_t fence);

void ef_setup_clear(struct ef_setup *setup);

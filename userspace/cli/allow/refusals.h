/* What the sessions of one project were refused, as wishes. */
#pragma once

#include "allowed/store.h"

struct ef_refusal {
    struct ef_strings words; /* for ef_wish_make */
    char *what;              /* happened, in a few words */
};

struct ef_refusals {
    struct ef_refusal *items; /* the latest last */
    size_t count;
    struct ef_strings secrets; /* the names that have stand-ins there */
};

void ef_refusals_clear(struct ef_refusals *refusals);

int ef_refusals_read(const struct ef_project *project, struct ef_refusals *refusals,
                     struct ef_error *error);

/*
 * Appends the words for a host: its latest refused request, or else the one secret that is named
 * like it, as STRIPE_KEY is like api.stripe.com. It appends none if there is neither.
 */
void ef_refusals_find_host(const struct ef_refusals *refusals, const char *host,
                           struct ef_strings *words);

/* The variables by which clients find the broker, trust its CA, and call it for ssh and signatures.
 */
#pragma once

#include <jansson.h>

#include "policy/image/image.h"

extern const char *const ef_variables_of_roots[]; /* it ends with NULL */

/* What this run's broker offers. */
struct ef_offer {
    unsigned port;
    const json_t *hosts;
    const char *roots;       /* the file of all CAs; NULL if no host has TLS */
    const char *extra_roots; /* the same without the system's, for Node */
    bool has_proxy;
    bool is_for_applications;
    bool has_git_helper;
    bool has_ssh;
    bool has_gnupg;
};

/* Lets those variables in, but only with the values that `run` gives them. */
void ef_broker_variables_allow(struct ef_policy *found);

/* Returns them as NAME=VALUE. It leaves out those that the policy gives a value of its own. */
json_t *ef_broker_variables_make(const struct ef_image *image, const struct ef_offer *offer);

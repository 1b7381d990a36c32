/* The secrets that are known by their own form. Each function takes a string, and appends to
 * `found`. */
#pragma once

#include "secrets/definition.h"
#include "secrets/secret.h"

void ef_find_shapes(const struct ef_definition *definition, const char *text,
                    struct ef_secrets *found);

/* The span is what lies between the BEGIN and the END line of a PEM block. */
void ef_find_private_keys(const char *text, struct ef_secrets *found);

/* The password, or a token in the place of the user, unless the host is this one. */
void ef_find_url_passwords(const char *text, struct ef_secrets *found);

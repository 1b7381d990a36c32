/* The copy of a text that has stand-ins in the place of its secrets. */
#pragma once

#include "secrets/stand_in.h"

/*
 * `secrets` must have been found in these very bytes. All other bytes stay, and so do the secrets
 * that are committed, since a stand-in there would be committed back. A NUL follows the result.
 */
char *ef_copy_with_stand_ins(const struct ef_stand_in_key *key, const void *bytes, size_t size,
                             const struct ef_secrets *secrets, size_t *copy_size);

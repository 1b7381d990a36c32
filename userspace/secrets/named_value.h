/* Whether a pair's value is a secret, given its name as ef_name_to_words has it, and its kind of
 * file. */
#pragma once

#include "secrets/file_kind.h"
#include "secrets/pairs.h"

#define EF_RANDOM_LENGTH_MIN 20 /* where the name tells nothing */

/* It is short, a setting, a reference, a dummy, a stand-in or a public key. */
bool ef_value_is_never_secret(const char *value);

bool ef_value_fits_suspect_name(enum ef_file_kind kind, const struct ef_pair *pair,
                                const char *words, const char *value);
bool ef_value_fits_any_name(enum ef_file_kind kind, const char *words, const char *value);

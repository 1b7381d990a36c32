/* What a tool gets in the place of a secret. */
#pragma once

#include <stdint.h>

#include "secrets/secret.h"

/* Random, the same for all of a user's runs, and out of every tool's reach. */
struct ef_stand_in_key {
    uint8_t bytes[32];
};

/*
 * Returns the provider's prefix, `envfence`, and letters and digits from an HMAC of the value. A
 * provider's token keeps its length, which that provider's clients may check. Any other value gets
 * 64 bytes, whatever its own length.
 *
 * A key that encrypts stored data gets 15 bytes with a dot among them. That is neither hexadecimal
 * nor Base64, and no cipher takes a key of that length.
 */
char *ef_stand_in_make(const struct ef_stand_in_key *key, const struct ef_secret *secret);

/* Whether these bytes have a stand-in among them. It needs no key, so anybody can make one up. */
bool ef_holds_stand_in(const char *text, size_t length);

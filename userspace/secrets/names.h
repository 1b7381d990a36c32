/* What a key's name tells beyond the policy's `suspect` lines. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns the name in capitals, with `_` before each word: _API_KEY for `apiKey` or `api-key`. */
char *ef_name_to_words(const char *name, size_t length);

/* As ef_pattern_matches, but cheap where the pattern's first literal bytes rule a match out. */
bool ef_pattern_matches_quickly(const char *pattern, const char *text);
/* Whether some pattern of a list that ends with NULL matches. */
bool ef_any_pattern_matches(const char *const *patterns, const char *text);

/* These take the result of ef_name_to_words. */

/* The value is the secret itself, as for DB_PASSWORD, and unlike SORT_KEY or SECRET_STORE. */
bool ef_words_name_a_credential(const char *words);
/* The value is random and yet public: an identifier, a checksum or a certificate. */
bool ef_words_name_an_identifier(const char *words);
bool ef_words_name_an_encryption_key(const char *words);
/* These return the length of what comes before HOST or PASSWORD, as in DB_HOST, or 0. */
size_t ef_words_service_of_host(const char *words);
size_t ef_words_service_of_password(const char *words);

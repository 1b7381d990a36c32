/* The values that are secret somewhere, and the search for their copies. */
#pragma once

#include <stdint.h>

#include "secrets/secret.h"

#define EF_KNOWN_MAX 10000
#define EF_KNOWN_LENGTH_MIN 8 /* a shorter value turns up by chance */
#define EF_KNOWN_LENGTH_MAX 8192

struct ef_known_value {
    char *value;
    size_t length;
    bool encrypts;
    uint32_t next; /* in its bucket: an index plus 1, or 0 */
};

struct ef_known {
    struct ef_known_value *items;
    size_t count;
    uint32_t *buckets; /* by the hash of a value's last bytes */
    bool *filter;      /* by the hash of each four bytes among those */
    bool has_symbols;  /* some value may be spelled with escapes */
    bool is_full;      /* a value was left out, for EF_KNOWN_MAX */
};

void ef_known_clear(struct ef_known *known);

/* Leaves out a value that is too short, or so like a word that its copies would mean nothing. */
void ef_known_add(struct ef_known *known, const struct ef_secret *secret);
const struct ef_known_value *ef_known_get(const struct ef_known *known, const char *value);

/* Appends the copies in a string, whether plain, URL-encoded, or escaped as in JSON or XML. */
void ef_known_find_copies(const struct ef_known *known, const char *text, size_t length,
                          struct ef_secrets *found);

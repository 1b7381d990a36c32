/* Numbers byte strings from 0, in the order in which they are first seen. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ef_interned {
    size_t offset;
    uint32_t size;
    uint32_t hash;
};

struct ef_interner {
    struct ef_interned *items;
    uint32_t count;
    uint32_t *slots; /* an item's number plus 1, or 0 */
    size_t slot_count;
    unsigned char *pool;
    size_t pool_size;
    size_t pool_capacity;
};

void ef_interner_clear(struct ef_interner *interner);

/* Returns the string's number. The string is new if that equals `count` before the call. */
uint32_t ef_interner_add(struct ef_interner *interner, const void *bytes, size_t size);
/* Returns its number, or UINT32_MAX. */
uint32_t ef_interner_find(const struct ef_interner *interner, const void *bytes, size_t size);
bool ef_interner_has(const struct ef_interner *interner, const void *bytes, size_t size);

/* The bytes are aligned for any integer, and stay where they are until the next addition. */
const void *ef_interner_get(const struct ef_interner *interner, uint32_t number, size_t *size);

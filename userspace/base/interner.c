#include "base/interner.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void ef_interner_clear(struct ef_interner *interner)
{
    free(interner->items);
    free(interner->slots);
    free(interner->pool);
    *interner = (struct ef_interner){0};
}

static uint32_t hash_bytes(const unsigned char *bytes, size_t size)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15ULL;
    uint64_t hash = size;
    uint32_t word;
    size_t i = 0;

    for (; i + sizeof(word) <= size; i += sizeof(word)) {
        memcpy(&word, bytes + i, sizeof(word));
        hash = (hash ^ hash >> 32 ^ word) * multiplier;
    }
    for (; i < size; i++)
        hash = (hash ^ hash >> 32 ^ bytes[i]) * multiplier;
    return (uint32_t)(hash >> 32);
}

static void grow_slots(struct ef_interner *interner)
{
    interner->slot_count = interner->slot_count ? interner->slot_count * 2 : 64;
    free(interner->slots);
    interner->slots = ef_alloc(interner->slot_count, sizeof(*interner->slots));
    for (uint32_t number = 0; number < interner->count; number++) {
        size_t slot = interner->items[number].hash;

        while (interner->slots[slot &= interner->slot_count - 1])
            slot++;
        interner->slots[slot] = number + 1;
    }
}

static void store(struct ef_interner *interner, const void *bytes, size_t size, uint32_t hash)
{
    size_t offset = interner->pool_size;

    interner->pool_size += (size + 7) & ~(size_t)7;
    if (interner->pool_size >= interner->pool_capacity) {
        interner->pool_capacity = interner->pool_size * 2 + 256;
        interner->pool = ef_resize(interner->pool, interner->pool_capacity, 1);
    }
    memcpy(interner->pool + offset, bytes, size);
    *EF_APPEND(interner->items, interner->count) =
        (struct ef_interned){.offset = offset, .size = (uint32_t)size, .hash = hash};
}

/* Returns the slot that has the string, or the empty one where it belongs. */
static inline uint32_t *find_slot(const struct ef_interner *interner, const void *bytes,
                                  size_t size, uint32_t hash)
{
    size_t slot = hash;

    for (; interner->slots[slot &= interner->slot_count - 1]; slot++) {
        const struct ef_interned *item = &interner->items[interner->slots[slot] - 1];

        if (item->hash == hash && item->size == size &&
            memcmp(interner->pool + item->offset, bytes, size) == 0)
            break;
    }
    return &interner->slots[slot];
}

uint32_t ef_interner_add(struct ef_interner *interner, const void *bytes, size_t size)
{
    uint32_t hash = hash_bytes(bytes, size);

    if (interner->count >= interner->slot_count / 2)
        grow_slots(interner);

    uint32_t *slot = find_slot(interner, bytes, size, hash);

    if (!*slot) {
        store(interner, bytes, size, hash);
        *slot = interner->count;
    }
    return *slot - 1;
}

uint32_t ef_interner_find(const struct ef_interner *interner, const void *bytes, size_t size)
{
    return (interner->count > 0 ? *find_slot(interner, bytes, size, hash_bytes(bytes, size)) : 0) -
           1;
}

bool ef_interner_has(const struct ef_interner *interner, const void *bytes, size_t size)
{
    return ef_interner_find(interner, bytes, size) != UINT32_MAX;
}

const void *ef_interner_get(const struct ef_interner *interner, uint32_t number, size_t *size)
{
    if (size)
        *size = interner->items[number].size;
    return interner->pool + interner->items[number].offset;
}

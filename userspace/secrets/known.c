#include "secrets/known.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "secrets/values.h"

#define HASH_BITS 16
#define STRIDE 4
#define WORDS_LENGTH_MIN 16

void ef_known_clear(struct ef_known *known)
{
    for (size_t i = 0; i < known->count; i++) {
        explicit_bzero(known->items[i].value, known->items[i].length);
        free(known->items[i].value);
    }
    free(known->items);
    free(known->buckets);
    free(known->filter);
    *known = (struct ef_known){0};
}

static uint32_t hash_four(const char *bytes)
{
    uint32_t word = 0;

    memcpy(&word, bytes, sizeof(word));
    return word * 0x9e3779b1U >> (32 - HASH_BITS);
}

/* Values go by their ends, since those of one provider all start alike. */
static uint32_t bucket_of(const char *end)
{
    return hash_four(end - 4) ^ hash_four(end - 8) >> 1;
}

/* Returns the longest value that ends at `end`, and starts no earlier than `start`. */
static struct ef_known_value *ending_at(const struct ef_known *known, const char *start,
                                        const char *end)
{
    struct ef_known_value *best = NULL;

    if (known->count == 0 || end - start < EF_KNOWN_LENGTH_MIN)
        return NULL;
    for (uint32_t next = known->buckets[bucket_of(end)]; next; next = known->items[next - 1].next) {
        struct ef_known_value *item = &known->items[next - 1];

        if (item->length <= (size_t)(end - start) && (!best || item->length > best->length) &&
            memcmp(end - item->length, item->value, item->length) == 0)
            best = item;
    }
    return best;
}

static struct ef_known_value *look_up(const struct ef_known *known, const char *value)
{
    size_t length = strlen(value);
    struct ef_known_value *item = ending_at(known, value, value + length);

    return item && item->length == length ? item : NULL;
}

const struct ef_known_value *ef_known_get(const struct ef_known *known, const char *value)
{
    return look_up(known, value);
}

void ef_known_add(struct ef_known *known, const struct ef_secret *secret)
{
    const char *value = secret->value;
    size_t length = strlen(value);
    struct ef_known_value *item = look_up(known, value);

    if (item) {
        item->encrypts |= secret->encrypts;
        return;
    }
    if (length < EF_KNOWN_LENGTH_MIN || length > EF_KNOWN_LENGTH_MAX ||
        (length < WORDS_LENGTH_MIN && !strpbrk(value, "0123456789") &&
         !ef_value_is_random(value, length)))
        return;
    if (known->count == EF_KNOWN_MAX) {
        known->is_full = true;
        return;
    }
    if (!known->buckets) {
        known->buckets = ef_alloc(1U << HASH_BITS, sizeof(*known->buckets));
        known->filter = ef_alloc(1U << HASH_BITS, sizeof(*known->filter));
    }

    uint32_t *bucket = &known->buckets[bucket_of(value + length)];

    *EF_APPEND(known->items, known->count) =
        (struct ef_known_value){ef_strdup(value), length, secret->encrypts, *bucket};
    *bucket = (uint32_t)known->count;
    for (size_t i = 0; i < STRIDE; i++)
        known->filter[hash_four(value + length - 4 - i)] = true;
    for (size_t i = 0; i < length; i++)
        known->has_symbols |= !isalnum((unsigned char)value[i]) && !strchr("-_.", value[i]);
}

/*
 * Looks at every fourth position only. The filter has a value's last four groups of four bytes, and
 * one of those lies at such a position. A copy that overlaps the last one is added from that one's
 * end, so that the work stays linear.
 */
static void find_plain(const struct ef_known *known, const char *text, size_t length,
                       struct ef_secrets *found)
{
    size_t covered = 0;

    for (size_t at = 0; at + 4 <= length; at += STRIDE) {
        if (!known->filter[hash_four(text + at)])
            continue;
        for (size_t end = at + 4; end < at + 4 + STRIDE && end <= length; end++) {
            const struct ef_known_value *item = ending_at(known, text, text + end);

            if (!item)
                continue;

            size_t start = end - item->length;

            if (start < covered && start >= found->items[found->count - 1].offset)
                start = covered - 1;
            ef_secrets_add(found, text, text + start, end - start, EF_SECRET_COPY,
                           EF_SPELLING_PLAIN);
            covered = end;
        }
    }
}

/* Programs differ in which bytes they escape, so each word that has an escape is decoded. */
static void find_escaped(const struct ef_known *known, const char *text, char mark,
                         enum ef_spelling spelling, struct ef_secrets *found)
{
    for (const char *rest = text, *word; (word = strchr(rest, mark));) {
        while (word > rest && !isspace((unsigned char)word[-1]))
            word--;

        size_t length = strcspn(word, " \t\n\v\f\r");

        rest = word + length;
        if (length <= EF_KNOWN_LENGTH_MIN)
            continue;

        EF_AUTO(ef_secrets_clear) struct ef_secrets copies = {0};
        EF_FREE size_t *offsets = ef_resize(NULL, length + 1, sizeof(*offsets));
        EF_FREE char *decoded = ef_spelling_decode(spelling, word, length, offsets);

        find_plain(known, decoded, strlen(decoded), &copies);
        for (const struct ef_secret *copy = copies.items;
             copies.count > 0 && copy < copies.items + copies.count; copy++) {
            size_t start = offsets[copy->offset];

            ef_secrets_add(found, text, word + start, offsets[copy->offset + copy->length] - start,
                           EF_SECRET_COPY, spelling);
        }
    }
}

void ef_known_find_copies(const struct ef_known *known, const char *text, size_t length,
                          struct ef_secrets *found)
{
    if (known->count == 0)
        return;
    find_plain(known, text, length, found);
    if (!known->has_symbols)
        return;
    find_escaped(known, text, '%', EF_SPELLING_URL, found);
    find_escaped(known, text, '\\', EF_SPELLING_BACKSLASH, found);
    find_escaped(known, text, '&', EF_SPELLING_XML, found);
}

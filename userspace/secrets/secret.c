#include "secrets/secret.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static void wipe_value(struct ef_secret *secret)
{
    if (secret->value)
        explicit_bzero(secret->value, strlen(secret->value));
    free(EF_TAKE(secret->value));
}

void ef_secret_clear(struct ef_secret *secret)
{
    wipe_value(secret);
    free(EF_TAKE(secret->name));
}

void ef_secrets_clear(struct ef_secrets *secrets)
{
    for (size_t i = 0; i < secrets->count; i++)
        ef_secret_clear(&secrets->items[i]);
    free(secrets->items);
    *secrets = (struct ef_secrets){0};
}

const char *ef_secret_reason_name(enum ef_secret_reason reason)
{
    static const char *const names[] = {"private-key", "shape", "url", "name", "random", "copy"};

    _Static_assert(EF_COUNT(names) == EF_SECRET_REASON_COUNT, "each reason needs a name");
    return names[reason];
}

struct ef_secret *ef_secrets_add(struct ef_secrets *secrets, const char *text, const char *at,
                                 size_t length, enum ef_secret_reason reason,
                                 enum ef_spelling spelling)
{
    struct ef_secret *secret = EF_APPEND(secrets->items, secrets->count);

    *secret = (struct ef_secret){.offset = (size_t)(at - text),
                                 .length = length,
                                 .reason = reason,
                                 .spelling = spelling,
                                 .value = ef_spelling_decode(spelling, at, length, NULL)};
    return secret;
}

void ef_secret_put_in_base64(struct ef_secret *secret, size_t offset, size_t length)
{
    secret->inner_offset = secret->offset;
    secret->inner_length = secret->length;
    secret->offset = offset;
    secret->length = length;
    secret->spelling = EF_SPELLING_BASE64;
}

static int compare(const void *left, const void *right)
{
    const struct ef_secret *a = left;
    const struct ef_secret *b = right;
    const size_t keys[][2] = {
        {a->offset, b->offset},
        {b->length, a->length},
        {a->spelling == EF_SPELLING_BASE64, b->spelling == EF_SPELLING_BASE64},
        {a->inner_offset, b->inner_offset},
        {b->inner_length, a->inner_length},
        {a->reason, b->reason},
        {a->spelling, b->spelling},
    };

    for (size_t i = 0; i < EF_COUNT(keys); i++) {
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    }
    return 0;
}

static bool share_base64(const struct ef_secret *a, const struct ef_secret *b)
{
    return a->spelling == EF_SPELLING_BASE64 && b->spelling == EF_SPELLING_BASE64 &&
           a->offset == b->offset && a->length == b->length;
}

static bool is_apart(const struct ef_secret *last, const struct ef_secret *next)
{
    return share_base64(last, next) ? next->inner_offset >= last->inner_offset + last->inner_length
                                    : next->offset >= last->offset + last->length;
}

static bool covers(const struct ef_secret *last, const struct ef_secret *next)
{
    if (share_base64(last, next))
        return next->inner_offset + next->inner_length <= last->inner_offset + last->inner_length;
    return last->spelling != EF_SPELLING_BASE64 &&
           next->offset + next->length <= last->offset + last->length;
}

void ef_secrets_merge(struct ef_secrets *secrets, const char *text)
{
    struct ef_secret *items = secrets->items;
    size_t kept = 0;

    if (secrets->count > 1)
        qsort(items, secrets->count, sizeof(*items), compare);
    for (size_t i = 0; i < secrets->count; i++) {
        struct ef_secret next = items[i];

        if (kept == 0 || is_apart(&items[kept - 1], &next)) {
            items[kept++] = next;
            continue;
        }
        /* Neither holds the other, so the bytes of both become one plain secret. */
        if (!covers(&items[kept - 1], &next)) {
            while (kept > 1 && share_base64(&items[kept - 2], &items[kept - 1]))
                ef_secret_clear(&items[--kept]);

            struct ef_secret *last = &items[kept - 1];

            if (next.offset + next.length > last->offset + last->length)
                last->length = next.offset + next.length - last->offset;
            last->spelling = EF_SPELLING_PLAIN;
            wipe_value(last);
        }
        if (!items[kept - 1].name)
            items[kept - 1].name = EF_TAKE(next.name);
        ef_secret_clear(&next);
    }
    secrets->count = kept;
    for (size_t i = 0; i < kept; i++) {
        if (!items[i].value)
            items[i].value = ef_copy(text + items[i].offset, items[i].length);
    }
}

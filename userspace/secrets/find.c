#include "secrets/find.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "secrets/named.h"
#include "secrets/names.h"
#include "secrets/pairs.h"
#include "secrets/tokens.h"
#include "secrets/values.h"

#define BASE64_MIN 12
#define WRAPPED_LINE_MIN 60
#define SEPARATOR_MAX 16
#define NOT_ASCII '\x80'

void ef_finder_clear(struct ef_finder *finder)
{
    ef_definition_clear(&finder->definition);
    ef_known_clear(&finder->known);
}

void ef_finder_learn(struct ef_finder *finder, const struct ef_secrets *secrets)
{
    for (size_t i = 0; i < secrets->count; i++) {
        if (!secrets->items[i].is_committed && secrets->items[i].reason != EF_SECRET_COPY)
            ef_known_add(&finder->known, &secrets->items[i]);
    }
}

/*
 * Returns a string with one byte for each code unit, so that an offset in it leads back to the
 * file. In it, only LF ends a line: the CR before one is a blank, and any other CR or NUL is LF.
 */
static char *flatten(const unsigned char *bytes, size_t length, const struct ef_encoding *encoding)
{
    char *text = ef_copy(bytes, length);

    for (size_t i = 0; encoding->width > 1 && i < length; i++) {
        uint32_t unit = ef_encoding_unit(bytes + i * encoding->width, encoding);

        text[i] = (char)(unit < 0x80 ? (char)unit : unit == 0xa0 ? ' ' : NOT_ASCII);
    }
    for (char *at = text; (at = strchrnul(at, '\r')) < text + length; at++)
        *at = *at == '\r' && at[1] == '\n' ? ' ' : '\n';
    return text;
}

static void find_plain(struct ef_finder *finder, const char *text, size_t length,
                       const char *file_name, enum ef_file_kind kind, struct ef_secrets *found)
{
    ef_find_shapes(&finder->definition, text, found);
    /* mkcert and its like name a key after its host. */
    if (!strstr(file_name, "localhost"))
        ef_find_private_keys(text, found);
    ef_known_find_copies(&finder->known, text, length, found);
    if (kind < EF_FILE_LOG)
        return;
    ef_find_url_passwords(text, found);
    ef_find_named(&finder->definition, text, file_name, kind, found);
}

/* Returns whether the span is Base64 of a text. Base64 within that is not decoded again. */
static bool find_encoded(struct ef_finder *finder, const char *text, size_t offset, size_t length,
                         enum ef_file_kind kind, struct ef_secrets *found)
{
    EF_FREE char *decoded = ef_base64_decode_text(text + offset, length);

    if (!decoded)
        return false;

    EF_AUTO(ef_secrets_clear) struct ef_secrets inner = {0};
    size_t size = strlen(decoded);
    EF_FREE char *flat = flatten((unsigned char *)decoded, size, &(struct ef_encoding){.width = 1});

    find_plain(finder, flat, size, "", kind > EF_FILE_SETTINGS ? EF_FILE_SETTINGS : kind, &inner);
    ef_secrets_merge(&inner, flat);
    for (size_t i = 0; i < inner.count; i++) {
        ef_secret_put_in_base64(&inner.items[i], offset, length);
        *EF_APPEND(found->items, found->count) = inner.items[i];
        inner.items[i] = (struct ef_secret){0};
    }
    return true;
}

static size_t end_of_base64(const char *text, size_t at)
{
    while (ef_base64_has_character((unsigned char)text[at]))
        at++;
    for (size_t padding = 0; padding < 2 && text[at] == '='; padding++)
        at++;
    return at;
}

/* base64(1) and mail break their lines at a fixed width. Returns the end of the last line. */
static size_t end_of_wrapped(const char *text, size_t start, size_t end)
{
    size_t width = end - start;

    while (width >= WRAPPED_LINE_MIN && width % 4 == 0 && end - start == width &&
           text[end - 1] != '=') {
        size_t gap = strspn(text + end, " \t\n");
        size_t next_end = end_of_base64(text, end + gap);
        size_t next_width = next_end - end - gap;

        if (!memchr(text + end, '\n', gap) || gap > WRAPPED_LINE_MIN || next_width == 0 ||
            next_width > width || next_width % 4 != 0 || !strchr(" \n", text[next_end]))
            break;
        start = end + gap;
        end = next_end;
    }
    return end;
}

/* Looks at the last byte that a run from `at` would have, and so steps over most short words. */
static void find_in_base64(struct ef_finder *finder, const char *text, size_t length,
                           enum ef_file_kind kind, struct ef_secrets *found)
{
    size_t tried_until = 0;

    for (size_t at = 0; at + BASE64_MIN - 2 <= length;) {
        size_t start = at + BASE64_MIN - 2;

        while (start > at && ef_base64_has_character((unsigned char)text[start - 1]))
            start--;
        if (start > at) {
            at = start;
            continue;
        }

        size_t end = end_of_base64(text, start);

        if (!ef_base64_may_start_text(text[start])) {
            at = end;
            continue;
        }

        size_t wrapped = start >= tried_until ? end_of_wrapped(text, start, end) : end;

        if (wrapped > end && find_encoded(finder, text, start, wrapped - start, kind, found))
            end = wrapped;
        else if (end - start >= BASE64_MIN)
            find_encoded(finder, text, start, end - start, kind, found);
        tried_until = wrapped > tried_until ? wrapped : tried_until;
        at = end;
    }
}

/* Returns the name in `name = "`, `"name": "` or `<name>` before a secret, or NULL. */
static char *name_before(const char *text, size_t from, size_t offset)
{
    size_t end = offset;

    while (end > from && offset - end < SEPARATOR_MAX && strchr(" \t\"'\\=:>", text[end - 1]))
        end--;

    size_t start = end;

    while (start > from && end - start <= EF_PAIR_NAME_MAX &&
           (isalnum((unsigned char)text[start - 1]) || strchr("_-.", text[start - 1])))
        start--;
    return start < end && strcspn(text + end, "=:>") < offset - end
               ? ef_copy(text + start, end - start)
               : NULL;
}

/* Anthropic's prefix goes on with a label, such as `api03-`, by which its clients tell tokens
 * apart. */
static size_t prefix_length_of(const struct ef_finder *finder, const char *value)
{
    const struct ef_shape *shape =
        ef_definition_match_shape(&finder->definition, value, strlen(value));

    /* A `secret` line may spell out all of a value, or most of it. */
    if (!shape || strlen(value) < shape->prefix_length + EF_KNOWN_LENGTH_MIN)
        return 0;

    const char *label = value + shape->prefix_length;
    size_t letters = strspn(label, "abcdefghijklmnopqrstuvwxyz");
    bool has_label = strncmp(value, "sk-ant-", shape->prefix_length) == 0 && letters >= 3 &&
                     letters <= 5 && strspn(label + letters, "0123456789") == 2 &&
                     label[letters + 2] == '-';

    return shape->prefix_length + (has_label ? letters + 3 : 0);
}

/* Names are printed, so one that may be a secret itself is dropped. */
static void describe(const struct ef_finder *finder, const char *text, struct ef_secrets *found)
{
    size_t line = 1;
    size_t counted = 0;
    size_t last_end = 0;

    ef_secrets_merge(found, text);
    for (size_t i = 0; i < found->count; i++) {
        struct ef_secret *secret = &found->items[i];
        const struct ef_known_value *known = ef_known_get(&finder->known, secret->value);

        for (; counted < secret->offset; counted++)
            line += text[counted] == '\n';
        secret->line = line;
        if (!secret->name && secret->reason != EF_SECRET_URL && last_end <= secret->offset)
            secret->name = name_before(text, last_end, secret->offset);
        if (secret->name &&
            (ef_value_is_random(secret->name, strlen(secret->name)) ||
             ef_known_get(&finder->known, secret->name) || strstr(secret->name, secret->value)))
            free(EF_TAKE(secret->name));

        EF_FREE char *words =
            secret->name ? ef_name_to_words(secret->name, strlen(secret->name)) : NULL;

        secret->encrypts =
            (known && known->encrypts) || (words && ef_words_name_an_encryption_key(words));
        secret->prefix_length = prefix_length_of(finder, secret->value);
        last_end = secret->offset + secret->length;
    }
}

/* A value of UTF-16 or UTF-32 is read again, since the flat text has lost all that is not ASCII. */
static void place_in_file(struct ef_secret *secret, const unsigned char *bytes,
                          const struct ef_encoding *encoding)
{
    secret->offset = encoding->mark_size + secret->offset * encoding->width;
    secret->length *= encoding->width;
    if (encoding->width == 1 || !strchr(secret->value, NOT_ASCII))
        return;

    EF_FREE char *decoded = ef_alloc(secret->length + 1, 2);

    if (ef_encoding_to_utf8(bytes + secret->offset, secret->length, encoding, decoded) &&
        secret->spelling != EF_SPELLING_BASE64 && strlen(decoded) >= secret->prefix_length) {
        free(secret->value);
        secret->value = ef_spelling_decode(secret->spelling, decoded, strlen(decoded), NULL);
    }
}

/* OpenSSL may write attributes or a certificate before the key. */
static bool is_key_file(const char *text, const struct ef_secrets *found)
{
    const char *start = text + strspn(text, " \t\n");

    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i].reason == EF_SECRET_PRIVATE_KEY)
            return strncmp(start, "-----BEGIN ", 11) == 0 ||
                   strncmp(start, "Bag Attributes", 14) == 0;
    }
    return false;
}

struct ef_secrets ef_find_in_file(struct ef_finder *finder, const char *path,
                                  enum ef_file_kind kind, const void *bytes, size_t size)
{
    struct ef_encoding encoding = ef_encoding_detect(bytes, size);
    size_t length = (size - encoding.mark_size) / encoding.width;
    EF_FREE char *text =
        flatten((const unsigned char *)bytes + encoding.mark_size, length, &encoding);
    struct ef_secrets found = {0};

    if (size > 0 && ef_file_is_key_store(path)) {
        ef_secrets_add(&found, text, text, length, EF_SECRET_PRIVATE_KEY, EF_SPELLING_PLAIN);
    } else {
        find_plain(finder, text, length, basename(path), kind, &found);
        find_in_base64(finder, text, length, kind, &found);
    }
    describe(finder, text, &found);
    for (size_t i = 0; i < found.count; i++)
        place_in_file(&found.items[i], bytes, &encoding);
    /* A stand-in of another length would break a file that is no text. */
    found.is_whole =
        found.count > 0 && (ef_file_is_secret_as_a_whole(path) || is_key_file(text, &found) ||
                            (encoding.width == 1 && memchr(bytes, '\0', size)));
    if (found.count > 0)
        explicit_bzero(text, length);
    return found;
}

struct ef_secrets ef_find_in_variable(struct ef_finder *finder, const char *name, const char *value)
{
    struct ef_secrets found = {0};
    size_t length = strlen(value);

    find_plain(finder, value, length, "", EF_FILE_SOURCE, &found);
    ef_find_url_passwords(value, &found);
    ef_find_named_value(&finder->definition, value, name, &found);
    find_in_base64(finder, value, length, EF_FILE_SETTINGS, &found);
    describe(finder, value, &found);
    return found;
}

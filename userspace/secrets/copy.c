#include "secrets/copy.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static FILE *open_buffer(char **bytes, size_t *size)
{
    FILE *stream = open_memstream(bytes, size);

    if (!stream)
        abort();
    return stream;
}

/* A buffer fails only when memory runs out, and half a copy must not pass for a whole one. */
static void close_buffer(FILE *stream)
{
    if (ferror(stream) || fclose(stream) != 0)
        abort();
}

static void write_ascii(FILE *out, const char *text, const struct ef_encoding *encoding)
{
    for (; *text; text++) {
        for (size_t i = 0; i < encoding->width; i++)
            fputc(i == (encoding->big_endian ? encoding->width - 1 : 0) ? *text : 0, out);
    }
}

/* Only a provider's prefix can have a byte that needs an escape. */
static void write_stand_in(FILE *out, const struct ef_stand_in_key *key,
                           const struct ef_secret *secret, const struct ef_encoding *encoding)
{
    EF_FREE char *stand_in = ef_stand_in_make(key, secret);

    for (const char *at = stand_in; *at; at++) {
        char spelled[4] = {*at};

        if (secret->spelling == EF_SPELLING_URL && !isalnum((unsigned char)*at) &&
            !strchr("-_.", *at))
            snprintf(spelled, sizeof(spelled), "%%%02X", (unsigned char)*at);
        write_ascii(out, spelled, encoding);
    }
}

/* Writes the span of `secrets[0]` with every secret that shares it, and returns their number. */
static size_t write_base64(FILE *out, const struct ef_stand_in_key *key, const unsigned char *bytes,
                           const struct ef_secret *secrets, size_t count,
                           const struct ef_encoding *encoding)
{
    size_t length = secrets->length / encoding->width;
    EF_FREE char *encoded = ef_alloc(length + 1, 1);
    EF_FREE char *replaced = NULL;
    size_t replaced_size = 0;
    size_t done = 0;
    size_t at = 0;

    for (size_t i = 0; i < length; i++)
        encoded[i] =
            (char)ef_encoding_unit(bytes + secrets->offset + i * encoding->width, encoding);

    EF_FREE char *decoded = ef_base64_decode_text(encoded, length);
    FILE *inner = open_buffer(&replaced, &replaced_size);

    for (; done < count && secrets[done].offset == secrets->offset; done++) {
        fwrite(decoded + at, 1, secrets[done].inner_offset - at, inner);
        write_stand_in(inner, key, &secrets[done], &(struct ef_encoding){.width = 1});
        at = secrets[done].inner_offset + secrets[done].inner_length;
    }
    fputs(decoded + at, inner);
    close_buffer(inner);

    EF_FREE char *result = ef_base64_encode_like(replaced, encoded, length);

    write_ascii(out, result, encoding);
    return done;
}

char *ef_copy_with_stand_ins(const struct ef_stand_in_key *key, const void *bytes, size_t size,
                             const struct ef_secrets *secrets, size_t *copy_size)
{
    struct ef_encoding encoding = ef_encoding_detect(bytes, size);
    char *copy = NULL;
    FILE *out = open_buffer(&copy, copy_size);
    size_t at = 0;

    for (size_t i = 0; i < secrets->count; i++) {
        const struct ef_secret *secret = &secrets->items[i];

        if (secret->is_committed)
            continue;
        fwrite((const char *)bytes + at, 1, secret->offset - at, out);
        if (secret->spelling == EF_SPELLING_BASE64)
            i += write_base64(out, key, bytes, secret, secrets->count - i, &encoding) - 1;
        else
            write_stand_in(out, key, secret, &encoding);
        at = secret->offset + secret->length;
    }
    fwrite((const char *)bytes + at, 1, size - at, out);
    close_buffer(out);
    return copy;
}

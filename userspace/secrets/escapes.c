#include "secrets/escapes.h"

#include <ctype.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static const struct {
    const char *written;
    enum ef_spelling spelling;
    char byte;
} escapes[] = {
    {"\\n", EF_SPELLING_BACKSLASH, '\n'}, {"\\r", EF_SPELLING_BACKSLASH, '\r'},
    {"\\t", EF_SPELLING_BACKSLASH, '\t'}, {"''", EF_SPELLING_QUOTED, '\''},
    {"'\\''", EF_SPELLING_QUOTED, '\''},  {"'\"'\"'", EF_SPELLING_QUOTED, '\''},
    {"&amp;", EF_SPELLING_XML, '&'},      {"&lt;", EF_SPELLING_XML, '<'},
    {"&gt;", EF_SPELLING_XML, '>'},       {"&quot;", EF_SPELLING_XML, '"'},
    {"&apos;", EF_SPELLING_XML, '\''},
};

/* Reads `lead` and two hexadecimal digits, unless those stand for NUL. */
static size_t read_hex(const char *lead, const char *text, size_t left, char *byte)
{
    size_t length = strlen(lead);

    if (left < length + 2 || memcmp(text, lead, length) != 0 ||
        !isxdigit((unsigned char)text[length]) || !isxdigit((unsigned char)text[length + 1]) ||
        memcmp(text + length, "00", 2) == 0)
        return 0;
    *byte = (char)strtoul((const char[]){text[length], text[length + 1], '\0'}, NULL, 16);
    return length + 2;
}

/* Returns how many bytes of the text spell the next byte of the value. */
static size_t read_byte(enum ef_spelling spelling, const char *text, size_t left, char *byte)
{
    size_t length = 0;

    *byte = *text;
    if (spelling == EF_SPELLING_PLAIN || isalnum((unsigned char)*text))
        return 1;
    for (size_t i = 0; i < EF_COUNT(escapes); i++) {
        if (escapes[i].spelling == spelling && (length = strlen(escapes[i].written)) <= left &&
            memcmp(text, escapes[i].written, length) == 0) {
            *byte = escapes[i].byte;
            return length;
        }
    }
    if (spelling == EF_SPELLING_URL && (length = read_hex("%", text, left, byte)))
        return length;
    if (spelling != EF_SPELLING_BACKSLASH || *text != '\\' || left < 2)
        return 1;
    if ((length = read_hex("\\u00", text, left, byte)))
        return length;
    if (isalnum((unsigned char)text[1]))
        return 1;
    *byte = text[1];
    return 2;
}

char *ef_spelling_decode(enum ef_spelling spelling, const char *text, size_t length,
                         size_t *offsets)
{
    char *value = ef_alloc(length + 1, 1);
    size_t count = 0;

    for (size_t at = 0; at < length; count++) {
        if (offsets)
            offsets[count] = at;
        at += read_byte(spelling, text + at, length - at, &value[count]);
    }
    if (offsets)
        offsets[count] = length;
    return value;
}

const bool ef_base64_characters[256] = {
    ['0' ... '9'] = true, ['A' ... 'Z'] = true, ['a' ... 'z'] = true, ['+'] = true,
    ['/'] = true,         ['-'] = true,         ['_'] = true,
};

/* Most of what is asked about is an identifier or a checksum, so this stops at the first bad byte.
 */
char *ef_base64_decode_text(const char *encoded, size_t length)
{
    EF_FREE char *text = ef_resize(NULL, BASE64_DECODE_LENGTH(length) + 1, 1);
    struct base64_decode_ctx context;
    size_t count = 0;

    base64_decode_init(&context);
    for (size_t i = 0; i < length; i++) {
        char character = (char)(encoded[i] == '-' ? '+' : encoded[i] == '_' ? '/' : encoded[i]);
        uint8_t byte = 0;
        int got = base64_decode_single(&context, &byte, character);

        if (got < 0 || (got > 0 && !isprint(byte) && !isspace(byte)))
            return NULL;
        if (got > 0)
            text[count++] = (char)byte;
    }
    text[count] = '\0';
    return count > 0 ? EF_TAKE(text) : NULL;
}

char *ef_base64_encode_like(const char *text, const char *model, size_t model_length)
{
    EF_FREE char *copy = ef_copy(model, model_length);
    size_t width = strcspn(copy, " \t\r\n");
    size_t gap = strspn(copy + width, " \t\r\n");
    size_t length = BASE64_ENCODE_RAW_LENGTH(strlen(text));
    EF_FREE char *line = ef_alloc(length + 1, 1);
    bool is_for_urls = strpbrk(copy, "-_");

    base64_encode_raw(line, strlen(text), (const uint8_t *)text);
    if (gap == 0 && model_length % 4 != 0)
        length = strcspn(line, "=");

    bool wraps = gap > 0 && width > 0;
    char *encoded = ef_alloc(length + (wraps ? length / width * gap : 0) + 1, 1);
    char *out = encoded;

    for (size_t i = 0; i < length; i++) {
        if (wraps && i > 0 && i % width == 0)
            out = mempcpy(out, copy + width, gap);
        *out++ = (char)(is_for_urls && line[i] == '+'   ? '-'
                        : is_for_urls && line[i] == '/' ? '_'
                                                        : line[i]);
    }
    return encoded;
}

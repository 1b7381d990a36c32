/* iconv cannot be used, since it loads modules from a folder that the environment names. */
#include "base/text.h"

#include <string.h>

#include "base/escape.h"

/* UTF-16 without a byte order mark is recognised by the NUL byte in each ASCII character. */
static struct ef_encoding guess_unmarked(const unsigned char *bytes, size_t size)
{
    size_t nuls[2] = {0, 0};

    if (size == 0 || !memchr(bytes, 0, size))
        return (struct ef_encoding){.width = 1};
    for (size_t i = 0; i < size; i++)
        nuls[i % 2] += bytes[i] == 0;
    if (size >= 4 && size % 2 == 0 && (nuls[0] > size / 4) != (nuls[1] > size / 4))
        return (struct ef_encoding){.width = 2, .big_endian = nuls[0] > nuls[1]};
    return (struct ef_encoding){.width = 1};
}

struct ef_encoding ef_encoding_detect(const void *bytes, size_t size)
{
    static const struct ef_encoding marked[] = {
        {EF_BYTE_ORDER_MARK, 3, 1, false}, {"\xff\xfe\0\0", 4, 4, false},
        {"\0\0\xfe\xff", 4, 4, true},      {"\xff\xfe", 2, 2, false},
        {"\xfe\xff", 2, 2, true},
    };

    for (size_t i = 0; i < EF_COUNT(marked); i++) {
        if (size >= marked[i].mark_size && memcmp(bytes, marked[i].mark, marked[i].mark_size) == 0)
            return marked[i];
    }
    return guess_unmarked(bytes, size);
}

uint32_t ef_encoding_unit(const unsigned char *bytes, const struct ef_encoding *encoding)
{
    uint32_t unit = 0;

    for (size_t i = 0; i < encoding->width; i++)
        unit = unit << 8 | bytes[encoding->big_endian ? i : encoding->width - 1 - i];
    return unit;
}

static char *put_utf8(char *out, uint32_t point)
{
    static const uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

    *out++ = (char)(leads[following] | point >> (6 * following));
    while (following-- > 0)
        *out++ = (char)(0x80 | (point >> (6 * following) & 0x3f));
    return out;
}

static bool is_scalar(uint32_t point)
{
    return point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
}

char *ef_encoding_to_utf8(const unsigned char *bytes, size_t size,
                          const struct ef_encoding *encoding, char *out)
{
    if (encoding->width == 1)
        return mempcpy(out, bytes, size);
    if (size % encoding->width != 0)
        return NULL;
    for (size_t i = 0; i < size; i += encoding->width) {
        uint32_t point = ef_encoding_unit(bytes + i, encoding);

        if (encoding->width == 2 && (point & 0xfc00) == 0xd800 && i + 2 < size &&
            (ef_encoding_unit(bytes + i + 2, encoding) & 0xfc00) == 0xdc00) {
            i += 2;
            point =
                0x10000 + ((point & 0x3ff) << 10 | (ef_encoding_unit(bytes + i, encoding) & 0x3ff));
        }
        if (!is_scalar(point))
            return NULL;
        out = put_utf8(out, point);
    }
    return out;
}

/* A lone CR ends a line only in a file without LF. Elsewhere, editors disagree on what it does. */
static int unify_line_ends(char *text, struct ef_error *error)
{
    bool has_line_feeds = strchr(text, '\n') != NULL;
    size_t line = 1;
    char *out = text;

    for (const char *in = text; *in; in++) {
        if (*in == '\r' && has_line_feeds) {
            in += strspn(in, "\r");
            if (*in == '\0')
                break;
            if (*in != '\n')
                return ef_fail(error, -EILSEQ,
                               "line %zu has a carriage return in its middle; remove it, or save "
                               "the file with one kind of line ending",
                               line);
        }
        line += *in == '\n';
        *out++ = (char)(*in == '\r' ? '\n' : *in);
    }
    *out = '\0';
    return 0;
}

int ef_text_decode(const void *bytes, size_t size, char **text, struct ef_error *error)
{
    struct ef_encoding encoding = ef_encoding_detect(bytes, size);
    EF_FREE char *decoded = ef_alloc(size + 1, 2);
    const char *end = ef_encoding_to_utf8((const unsigned char *)bytes + encoding.mark_size,
                                          size - encoding.mark_size, &encoding, decoded);

    if (!end)
        return ef_fail(error, -EILSEQ, "it starts as UTF-%zu, but is damaged; save it as UTF-8",
                       encoding.width * 8);
    if (strlen(decoded) != (size_t)(end - decoded))
        return ef_fail(error, -EILSEQ, "it holds a NUL byte, so it is not text; save it as UTF-8");

    int result = unify_line_ends(decoded, error);

    if (result == 0)
        *text = EF_TAKE(decoded);
    return result;
}

size_t ef_text_character(const char *text, uint32_t *point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    *point = bytes[0] < 0x80 ? bytes[0] : EF_NOT_UTF8;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 1;

    size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t decoded = bytes[0] & (0x7fU >> length);
    size_t taken = 1;

    while (taken < length && (bytes[taken] & 0xc0) == 0x80)
        decoded = decoded << 6 | (bytes[taken++] & 0x3fU);
    if (taken < length || decoded < smallest[length] || !is_scalar(decoded))
        return 1;
    *point = decoded;
    return length;
}

size_t ef_text_blank(const char *text)
{
    uint32_t point = 0;
    size_t length = *text ? ef_text_character(text, &point) : 0;
    bool blank = point == ' ' || point == '\t' || point == 0xa0 || point == 0x202f ||
                 point == 0x205f || point == 0x3000 || (point >= 0x2000 && point <= 0x200a);

    return blank ? length : 0;
}

const char *ef_text_skip_blanks(const char *text)
{
    for (size_t length; (length = ef_text_blank(text)) > 0;)
        text += length;
    return text;
}

bool ef_text_is_curly_quote(uint32_t point)
{
    return (point >= 0x2018 && point <= 0x201f) || point == 0xab || point == 0xbb ||
           point == 0x2039 || point == 0x203a || point == 0xff02;
}

bool ef_text_is_line_separator(uint32_t point)
{
    return point == 0x85 || point == 0x2028 || point == 0x2029;
}

bool ef_text_is_printable(const char *text, size_t length)
{
    EF_FREE char *escaped = ef_escape(text, length);
    size_t backslashes = 0;

    for (size_t i = 0; i < length; i++)
        backslashes += text[i] == '\\';
    return strlen(escaped) == length + backslashes;
}

/* Text files as editors save them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* A byte order mark can also start a later line, where two files have been concatenated. */
#define EF_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The code point that ef_text_character gives for a byte that is not valid UTF-8. */
#define EF_NOT_UTF8 0xffffffffU

struct ef_encoding {
    const char *mark;
    size_t mark_size;
    size_t width; /* of a code unit */
    bool big_endian;
};

/* Tells UTF-16 and UTF-32 from the 8-bit encodings. */
struct ef_encoding ef_encoding_detect(const void *bytes, size_t size);
uint32_t ef_encoding_unit(const unsigned char *bytes, const struct ef_encoding *encoding);
/*
 * `out` needs twice `size`. Returns the end of what it wrote, or NULL if the bytes are not in that
 * encoding after all.
 */
char *ef_encoding_to_utf8(const unsigned char *bytes, size_t size,
                          const struct ef_encoding *encoding, char *out);

/*
 * Makes one string of a file in UTF-8, UTF-16 or UTF-32, without its byte order mark and with "\n"
 * ending its lines. Other 8-bit encodings stay as they are. The caller frees `*text`.
 */
int ef_text_decode(const void *bytes, size_t size, char **text, struct ef_error *error);

/* Returns the length of the character that starts a string that is not empty. */
size_t ef_text_character(const char *text, uint32_t *point);

/* Returns the length of the blank at `text`, be it a non-breaking or a typographic one, or 0. */
size_t ef_text_blank(const char *text);
const char *ef_text_skip_blanks(const char *text);

bool ef_text_is_curly_quote(uint32_t point);
/* Returns true for a character that only some editors show as the end of a line. */
bool ef_text_is_line_separator(uint32_t point);
/* Tells whether these bytes may go to a terminal as they are, and can be seen there. */
bool ef_text_is_printable(const char *text, size_t length);

/* The ways in which a file may spell a value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum ef_spelling {
    EF_SPELLING_PLAIN,
    EF_SPELLING_BACKSLASH, /* as in JSON, and between a shell's double quotes */
    EF_SPELLING_QUOTED,    /* between single quotes, with '', '\'' or '"'"' for one of those */
    EF_SPELLING_URL,
    EF_SPELLING_XML,
    EF_SPELLING_BASE64,
};

/*
 * Returns the value as a string, for any spelling but Base64. If `offsets` is not NULL it needs
 * `length` + 1 elements, and gets where each byte of the result starts in `text`, and then
 * `length`.
 */
char *ef_spelling_decode(enum ef_spelling spelling, const char *text, size_t length,
                         size_t *offsets);

extern const bool ef_base64_characters[256];

/* Of either alphabet, and not the padding. */
static inline bool ef_base64_has_character(unsigned char byte)
{
    return ef_base64_characters[byte];
}

/* Whether Base64 that starts with this character can encode a text. */
static inline bool ef_base64_may_start_text(char first)
{
    return first == 'C' || first == 'D' || (first >= 'I' && first <= 'Z') ||
           (first >= 'a' && first <= 'f');
}

/* Returns the text that these bytes encode, or NULL if they are no Base64, or encode no text. */
char *ef_base64_decode_text(const char *encoded, size_t length);
/* Encodes with the alphabet, the padding and the lines of `model`, which is Base64 too. */
char *ef_base64_encode_like(const char *text, const char *model, size_t model_length);

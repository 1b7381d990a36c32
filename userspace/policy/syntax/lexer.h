/* Splits one line of a policy into words. */
#pragma once

#include "policy/syntax/diagnostics.h"

enum ef_quoting {
    EF_QUOTING_BARE,
    EF_QUOTING_QUOTED,
    EF_QUOTING_ESCAPED,
};

struct ef_word {
    char *bytes;       /* without quotes and backslashes */
    uint8_t *quotings; /* enum ef_quoting, of each byte */
    size_t length;
    size_t name_length; /* the bytes before the first `=`, or all */
    bool plain;         /* written with no quote and no backslash */
    struct ef_location location;
};

struct ef_words {
    struct ef_word *items;
    size_t count;
};

/* Which words of a line are paths. Only a path may start with a variable. */
enum ef_paths {
    EF_PATHS_NONE,
    EF_PATHS_WITH_SLASH,
    EF_PATHS_ALL,
};

struct ef_lexer {
    struct ef_diagnostics *diagnostics;
    struct ef_location line; /* each word's location starts as a copy of this */
    const char *at;
    enum ef_paths paths;
};

void ef_words_clear(struct ef_words *words);

/* Appends the next word and returns 1, or returns 0 at the end, or -EINVAL after reporting why. */
int ef_lexer_next(struct ef_lexer *lexer, struct ef_words *words);

/* Returns the bytes of a word from `first` to before `end` as a pattern. */
char *ef_word_pattern(const struct ef_word *word, size_t first, size_t end);

/* Tells whether the word is `text`, in any letter case, written with no quote or backslash. */
bool ef_word_is(const struct ef_word *word, const char *text);

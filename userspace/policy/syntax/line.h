/* One line of a policy, split into words, and what the parsers of its keywords share. */
#pragma once

#include "policy/syntax/lexer.h"
#include "policy/syntax/parser.h"

struct ef_line {
    struct ef_document *document;
    struct ef_diagnostics *diagnostics;
    const struct ef_word *keyword;
    const struct ef_word *words; /* after the keyword */
    size_t count;
};

/* Reports an error at the word, and returns false. */
bool ef_line_refuse(const struct ef_line *line, const struct ef_word *word, const char *message);

void ef_line_add_rule(const struct ef_line *line, const struct ef_word *word,
                      enum ef_keyword keyword, const char *subject, const char *detail);

/* `to` or `under`. */
bool ef_word_is_preposition(const struct ef_word *word);

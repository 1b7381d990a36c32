#include "policy/syntax/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "policy/policy.h"

/* The word being read. It has room for one character more than a word may hold. */
struct draft {
    char bytes[EF_WORD_MAX + 4];
    uint8_t quotings[EF_WORD_MAX + 4];
    size_t length;
    const char *start;
    const char *open_quote;
    bool has_value;
};

void ef_words_clear(struct ef_words *words)
{
    for (size_t i = 0; i < words->count; i++) {
        free(words->items[i].bytes);
        free(words->items[i].quotings);
    }
    free(words->items);
    *words = (struct ef_words){0};
}

static struct ef_location location_of(const struct ef_lexer *lexer, const char *at, size_t length)
{
    struct ef_location location = lexer->line;

    location.offset = (uint32_t)(at - location.text);
    location.length = (uint32_t)length;
    return location;
}

static int fail(const struct ef_lexer *lexer, const char *at, const char *message)
{
    struct ef_location location = location_of(lexer, at, 1);

    ef_diagnose_error(lexer->diagnostics, &location, "%s", message);
    return -EINVAL;
}

/* Returns why a character cannot be taken as it stands, or NULL. */
static const char *find_objection(const char *at, size_t length, uint32_t point, bool quoted)
{
    if (point == '$' && (isalpha((unsigned char)at[1]) || (at[1] && strchr("_{(", at[1]))))
        return "a policy expands no variables; write the name without '$', or a value in full, "
               "or '\\$' for a dollar sign";
    if ((point >= ' ' && point < 0x7f) || point == '\t')
        return NULL;
    if (point == EF_NOT_UTF8)
        return quoted ? NULL
                      : "this byte is not UTF-8; save the file as UTF-8, or put the word in double "
                        "quotes if the byte is meant";
    if (ef_text_is_curly_quote(point))
        return quoted ? NULL : "a curly quote does not quote; use the straight \"";
    if (ef_text_blank(at) > 0)
        return "a non-breaking or typographic space inside quotes; type an ordinary space, or put "
               "a backslash before it if it is meant";
    if (!ef_text_is_printable(at, length))
        return "an invisible or control character; remove it, or put a backslash before it if it "
               "is meant";
    return NULL;
}

static bool starts_path_with_variable(const struct ef_lexer *lexer, const struct draft *draft)
{
    if (*lexer->at != '$' || draft->length > 0 || lexer->paths == EF_PATHS_NONE)
        return false;
    return lexer->paths == EF_PATHS_ALL || lexer->at[strcspn(lexer->at, "/, \t")] == '/';
}

static int read_character(struct ef_lexer *lexer, struct draft *draft)
{
    enum ef_quoting quoting = draft->open_quote ? EF_QUOTING_QUOTED : EF_QUOTING_BARE;
    uint32_t point;

    if (*lexer->at == '\\') {
        if (lexer->at[1] == '\0' || (!draft->open_quote && ef_text_blank(lexer->at + 1) > 0 &&
                                     *ef_text_skip_blanks(lexer->at + 1) == '\0'))
            return fail(lexer, lexer->at,
                        "a backslash does not continue a line; start the next line with its own "
                        "keyword");
        lexer->at++;
        quoting = EF_QUOTING_ESCAPED;
    }

    size_t length = ef_text_character(lexer->at, &point);
    const char *objection =
        quoting == EF_QUOTING_ESCAPED || starts_path_with_variable(lexer, draft)
            ? NULL
            : find_objection(lexer->at, length, point, quoting == EF_QUOTING_QUOTED);

    if (objection && point == '$' && draft->length == 0 && lexer->paths == EF_PATHS_WITH_SLASH)
        objection = "a policy expands no variables in a name; write it without '$', or end it with "
                    "'/' for the path that it holds";
    if (objection)
        return fail(lexer, lexer->at, objection);
    memcpy(draft->bytes + draft->length, lexer->at, length);
    memset(draft->quotings + draft->length, (int)quoting, length);
    draft->length += length;
    draft->has_value |= point == '=';
    lexer->at += length;
    return 0;
}

/*
 * A comma separates words. After an `=` it does so only where it cannot be part of the value:
 * before a blank, at the end of the line, or after a word that is quoted as a whole.
 */
static bool is_comma_in_value(const struct ef_lexer *lexer, const struct draft *draft)
{
    if (*lexer->at != ',' || !draft->has_value)
        return false;
    if (draft->start[0] == '"' && lexer->at[-1] == '"')
        return false;
    return lexer->at[1] != '\0' && ef_text_blank(lexer->at + 1) == 0;
}

static int read_word(struct ef_lexer *lexer, struct draft *draft)
{
    while (*lexer->at &&
           (draft->open_quote || (*lexer->at != ',' && ef_text_blank(lexer->at) == 0))) {
        if (*lexer->at == '"') {
            draft->open_quote = draft->open_quote ? NULL : lexer->at;
            lexer->at++;
        } else if (read_character(lexer, draft) < 0) {
            return -EINVAL;
        } else if (draft->length > EF_WORD_MAX) {
            struct ef_location location = location_of(lexer, draft->start, 1);

            ef_diagnose_error(lexer->diagnostics, &location,
                              "a word of more than %d bytes; shorten it, or use a '*'",
                              EF_WORD_MAX);
            return -EINVAL;
        }
    }
    if (draft->open_quote)
        return fail(lexer, draft->open_quote,
                    "this quote is not closed; a word ends on its own line, with a straight \"");
    if (is_comma_in_value(lexer, draft))
        return fail(lexer, lexer->at,
                    "an unquoted comma in a value; put the word in double quotes, or a blank after "
                    "the comma if another word follows");
    return 0;
}

static int skip_comment(struct ef_lexer *lexer)
{
    while (*lexer->at) {
        uint32_t point;
        size_t length = ef_text_character(lexer->at, &point);

        if (ef_text_is_line_separator(point))
            return fail(lexer, lexer->at,
                        "a Unicode line separator, which would hide what follows it in this "
                        "comment; use an ordinary line break");
        lexer->at += length;
    }
    return 0;
}

int ef_lexer_next(struct ef_lexer *lexer, struct ef_words *words)
{
    struct draft draft;

    if (lexer->at == lexer->line.text &&
        strncmp(lexer->at, EF_BYTE_ORDER_MARK, strlen(EF_BYTE_ORDER_MARK)) == 0)
        lexer->at += strlen(EF_BYTE_ORDER_MARK);
    while (*(lexer->at = ef_text_skip_blanks(lexer->at)) == ',')
        lexer->at++;
    if (*lexer->at == '\0' || *lexer->at == '#')
        return skip_comment(lexer);
    draft.length = 0;
    draft.start = lexer->at;
    draft.open_quote = NULL;
    draft.has_value = false;
    if (read_word(lexer, &draft) < 0)
        return -EINVAL;

    struct ef_word *word = EF_APPEND(words->items, words->count);

    word->bytes = ef_copy(draft.bytes, draft.length);
    word->quotings = ef_copy(draft.quotings, draft.length);
    word->length = draft.length;
    word->name_length = strcspn(word->bytes, "=");
    word->location = location_of(lexer, draft.start, (size_t)(lexer->at - draft.start));
    word->plain = word->location.length == word->length;
    return 1;
}

char *ef_word_pattern(const struct ef_word *word, size_t first, size_t end)
{
    char *pattern = ef_alloc(end - first + 1, 2);
    char *out = pattern;
    bool after_star = false;

    for (size_t i = first; i < end; i++) {
        bool escaped = word->quotings[i] == EF_QUOTING_ESCAPED;
        bool star = word->bytes[i] == '*' && !escaped;

        if (escaped && strchr("*?\\", word->bytes[i]))
            *out++ = '\\';
        if (!star || !after_star)
            *out++ = word->bytes[i];
        after_star = star;
    }
    return pattern;
}

bool ef_word_is(const struct ef_word *word, const char *text)
{
    return word->plain && strcasecmp(word->bytes, text) == 0;
}

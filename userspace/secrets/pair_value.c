#include "secrets/pair_value.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void set_trimmed(struct ef_pair *pair, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    pair->value = start;
    pair->length = (size_t)(end - start);
}

/* A quote that is never closed holds the rest of its line. */
static const char *read_quoted(const char *start, const char *quote, size_t limit,
                               struct ef_pair *pair)
{
    const char *at = start;
    const char *line_end = NULL;
    bool is_single = strcmp(quote, "'") == 0;

    pair->may_be_prose = false;
    pair->spelling = is_single        ? EF_SPELLING_QUOTED
                     : *quote == '\'' ? EF_SPELLING_PLAIN
                                      : EF_SPELLING_BACKSLASH;
    for (; *at && (size_t)(at - start) < limit; at++) {
        if (is_single && (starts_with(at, "''") || starts_with(at, "'\\''")))
            at += at[1] == '\'' ? 1 : 3;
        else if (is_single && starts_with(at, "'\"'\"'"))
            at += 4;
        else if (*at == *quote && starts_with(at, quote))
            break;
        else if (*at == '\\' && at[1] && pair->spelling == EF_SPELLING_BACKSLASH)
            at++;
        else if (*at == '\n' && !line_end)
            line_end = at;
    }

    /* On a later line, a quote that a word follows opens another value. */
    bool is_closed = starts_with(at, quote) && !isalnum((unsigned char)at[strlen(quote)]);

    set_trimmed(pair, start, line_end && !is_closed ? line_end : at);
    return at;
}

static const char *read_block(const char *header, size_t indent, size_t limit, struct ef_pair *pair)
{
    const char *start = strchrnul(header, '\n');
    const char *end = start;

    while (*end && (size_t)(end - start) < limit) {
        size_t blanks = strspn(end + 1, " \t");

        if (blanks <= indent && end[1 + blanks] != '\n')
            break;
        end = strchrnul(end + 1, '\n');
    }
    set_trimmed(pair, start, end);
    return end;
}

static bool starts_assignment(const char *at)
{
    size_t length = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

    return length > 1 && at[length] == '=';
}

/* A backslash at a line's end continues the value, as in Java's properties. */
static const char *read_line(const char *start, size_t limit, struct ef_pair *pair)
{
    const char *at = start;

    for (; *at && *at != '\n' && (size_t)(at - start) < limit; at++) {
        if (starts_with(at, "\\\n") || starts_with(at, "\\ \n"))
            at = strchr(at, '\n');
        else if (isblank((unsigned char)*at) &&
                 (at[1] == '#' || at[1] == ';' || starts_with(at + 1, "// ") ||
                  starts_assignment(at + 1)))
            break;
    }
    set_trimmed(pair, start, at);
    if (pair->length > 0 && pair->value[pair->length - 1] == ',')
        pair->length--;
    return at;
}

static const char *read_word(const char *start, const char *ends, size_t limit,
                             struct ef_pair *pair)
{
    const char *at = start;

    for (;
         *at && !isspace((unsigned char)*at) && !strchr(ends, *at) && (size_t)(at - start) < limit;
         at++) {
        /* In a transcript, this is how the line ends. */
        if (starts_with(at, "\\n"))
            break;
        if (*at == '\\' && at[1] && at[1] != '\n') {
            pair->spelling = EF_SPELLING_BACKSLASH;
            at++;
        }
    }
    set_trimmed(pair, start, at);
    return at;
}

static const char *read_element(const char *at, size_t limit, struct ef_pair *pair)
{
    const char *start = at + strspn(at, " \t\n");

    if (starts_with(start, "<![CDATA["))
        return read_quoted(start + strlen("<![CDATA["), "]]>", limit, pair);

    const char *end = strchrnul(start, '<');

    pair->spelling = EF_SPELLING_XML;
    pair->may_be_prose = false;
    set_trimmed(pair, start, starts_with(end, "</") ? end : start);
    return end;
}

const char *ef_pair_value_read(const char *at, enum ef_value_syntax syntax, size_t indent,
                               size_t limit, struct ef_pair *pair)
{
    static const char *const quotes[][2] = {{"\"\"\"", "\"\"\""},
                                            {"'''", "'''"},
                                            {"\"", "\""},
                                            {"'", "'"},
                                            {"$'", "'"},
                                            {"\\\"", "\\\""},
                                            {"&quot;", "&quot;"},
                                            {"\xe2\x80\x9c", "\xe2\x80\x9d"},
                                            {"\xe2\x80\x98", "\xe2\x80\x99"}};

    if (syntax == EF_VALUE_ELEMENT)
        return read_element(at, limit, pair);
    /* A YAML anchor or tag comes before the value. */
    if (syntax == EF_VALUE_YAML && (*at == '&' || starts_with(at, "!!")) &&
        at[strcspn(at, " \n")] == ' ')
        at = ef_text_skip_blanks(at + strcspn(at, " \n"));
    for (size_t i = 0; i < EF_COUNT(quotes); i++) {
        if (*at == *quotes[i][0] && starts_with(at, quotes[i][0]))
            return read_quoted(at + strlen(quotes[i][0]), quotes[i][1], limit, pair);
    }
    if (syntax == EF_VALUE_YAML && (*at == '|' || *at == '>') &&
        strchr("\n#", at[1 + strspn(at + 1, "+-0123456789 ")]))
        return read_block(at, indent, limit, pair);
    if (syntax == EF_VALUE_WORD)
        return read_word(at, ";&|)\"'", limit, pair);
    if (syntax == EF_VALUE_INLINE)
        return read_word(at, ";&,)]}<>\"'`\\", limit, pair);
    return read_line(at, limit, pair);
}

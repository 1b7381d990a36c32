#include "broker/graphql.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

#define MALFORMED "its GraphQL is malformed"

struct token {
    const char *start; /* NULL if the text is malformed. At the end it points to the NUL */
    size_t length;
};

static bool is_name(struct token token)
{
    return token.start && (isalpha((unsigned char)*token.start) || *token.start == '_');
}

static bool is(struct token token, const char *text)
{
    return token.start && token.length == strlen(text) &&
           memcmp(token.start, text, token.length) == 0;
}

/*
 * Parsers differ on where a block string ends if it holds a backslash, or ends in a fourth quote.
 * So those are malformed here. Returns the length, or 0.
 */
static size_t string_length(const char *at)
{
    if (strncmp(at, "\"\"\"", 3) == 0) {
        const char *end = strstr(at + 3, "\"\"\"");

        return end && end[3] != '"' && !memchr(at, '\\', (size_t)(end - at))
                   ? (size_t)(end + 3 - at)
                   : 0;
    }
    for (size_t i = 1; at[i] && at[i] != '\n' && at[i] != '\r'; i++) {
        if (at[i] == '"')
            return i + 1;
        i += at[i] == '\\' && isprint((unsigned char)at[i + 1]);
    }
    return 0;
}

/* They differ on what ends a comment too, so one may hold only printable ASCII. */
static struct token next(const char **text)
{
    const char *at = *text + strspn(*text, " \t\r\n,");
    size_t length = 1;

    while (*at == '#') {
        while (isprint((unsigned char)*at) || *at == '\t')
            at++;
        if (*at && *at != '\n' && strncmp(at, "\r\n", 2) != 0)
            return (struct token){0};
        at += strspn(at, " \t\r\n,");
    }
    if (*at == '"')
        length = string_length(at);
    else if (!isprint((unsigned char)*at))
        length = 0;
    while (length > 0 && (isalnum((unsigned char)*at) || *at == '_') &&
           (isalnum((unsigned char)at[length]) || at[length] == '_'))
        length++;
    *text = at + length;
    return (struct token){length > 0 || !*at ? at : NULL, length};
}

struct reader {
    size_t braces;      /* that are open, outside parentheses */
    size_t parentheses; /* the same */
    bool has_keyword;   /* the definition that is being read has had its first word */
    bool is_mutation;
    struct token before;
    struct ef_strings *mutations;
};

/* At the top of a mutation, a name is a field unless it is an alias or a directive. */
static const char *take_selection(struct reader *reader, struct token token, const char *rest)
{
    if (is(token, "."))
        return "a mutation with a fragment at its top cannot be judged";
    if (is_name(token) && !is(reader->before, "@") && !is(next(&rest), ":") &&
        !is(token, "__typename")) {
        EF_FREE char *name = ef_copy(token.start, token.length);

        ef_strings_add(reader->mutations, name);
    }
    return NULL;
}

static const char *take(struct reader *reader, struct token token, const char *rest)
{
    if (is(token, "tempCloneToken"))
        return "the field tempCloneToken is a credential";
    if (is(token, "("))
        reader->parentheses++;
    else if (is(token, ")") && reader->parentheses-- == 0)
        return MALFORMED;
    if (reader->parentheses > 0 || is(token, ")"))
        return NULL;
    if (reader->braces == 0 && !reader->has_keyword) {
        reader->has_keyword = true;
        reader->is_mutation = is(token, "mutation");
        if (!reader->is_mutation && !is(token, "query") && !is(token, "fragment") &&
            !is(token, "{"))
            return "its GraphQL is neither a query nor a mutation";
    } else if (reader->braces == 0 && is(token, "mutation")) {
        return MALFORMED;
    }
    if (is(token, "{"))
        reader->braces++;
    else if (is(token, "}") && reader->braces-- == 0)
        return MALFORMED;
    else if (is(token, "}") && reader->braces == 0)
        reader->has_keyword = false;
    else if (reader->braces == 1 && reader->is_mutation)
        return take_selection(reader, token, rest);
    return NULL;
}

const char *ef_graphql_read(const char *body, size_t size, struct ef_strings *mutations)
{
    json_auto_t *request = json_loadb(body, size, JSON_REJECT_DUPLICATES, NULL);
    struct reader reader = {.mutations = mutations};
    const char *text = NULL;
    json_t *other = NULL;

    /* Any further key, such as the id of a stored query, could choose what is run. */
    if (json_unpack(request, "{s:s, s?o, s?o !}", "query", &text, "variables", &other,
                    "operationName", &other) < 0)
        return "its body is not one GraphQL request in JSON";
    for (struct token token; (token = next(&text)).length > 0 || !token.start;
         reader.before = token) {
        const char *fault = token.start ? take(&reader, token, text) : MALFORMED;

        if (fault)
            return fault;
    }
    return reader.braces > 0 || reader.parentheses > 0 || reader.has_keyword ? MALFORMED : NULL;
}

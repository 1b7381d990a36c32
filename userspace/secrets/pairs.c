#include "secrets/pairs.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "secrets/pair_value.h"

#define NESTING_MAX 3
#define NESTED_VALUE_MAX 256
#define ATTRIBUTES_MAX 256
#define LOOSE_VALUE_MIN 16
#define LOOSE_GAP_MAX 64

struct word {
    const char *start;
    size_t length;
};

struct scanner {
    const struct ef_pair_reader *reader;
    const char *text;
    const char *line;
    size_t column;        /* of this word */
    size_t words_in_line; /* before this one, without keywords and options */
    bool in_comment;
    bool after_keyword; /* the line has had `export` or its like */
    bool after_set;     /* and one after which a blank parts the name from the value */
    bool in_netrc;      /* the text has had a `machine` */
    struct word label;  /* the value of the last `name` or `key`, for a `value` that follows */
    const char *value;  /* where that of a `value` starts, for a `name` that follows */
    /* How far the values around this place were read. With too many of them, less is read. */
    const char *ends[NESTING_MAX];
};

static const struct word value_word = {"value", sizeof("value") - 1};

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-' || byte == '.';
}

static bool is(struct word word, const char *text)
{
    return (*word.start | 0x20) == *text && strlen(text) == word.length &&
           strncasecmp(word.start, text, word.length) == 0;
}

static char byte_before(const struct scanner *scanner, struct word word)
{
    return (char)(word.start > scanner->text ? word.start[-1] : '\n');
}

/* Returns where the search goes on, or NULL for right behind the name. */
static const char *offer(struct scanner *scanner, struct word name, const char *at,
                         enum ef_value_syntax syntax, bool may_be_prose)
{
    const struct ef_pair_reader *reader = scanner->reader;
    bool is_label = is(name, "name") || is(name, "key");
    size_t indent = scanner->column;
    size_t slot = 0;

    if (is(name, "value") && scanner->label.length > 0) {
        name = scanner->label;
        scanner->label.length = 0;
    } else if (is(name, "value") && strchr("\"'", *at)) {
        scanner->value = at;
    }
    if (name.length > EF_PAIR_NAME_MAX ||
        (!is_label && !reader->wants(name.start, name.length, reader->context)))
        return NULL;
    while (slot < NESTING_MAX && scanner->ends[slot] > at)
        slot++;

    struct ef_pair pair = {name.start, name.length, .may_be_prose = may_be_prose};
    const char *end = ef_pair_value_read(at, syntax, indent,
                                         slot < NESTING_MAX ? SIZE_MAX : NESTED_VALUE_MAX, &pair);

    if (slot < NESTING_MAX)
        scanner->ends[slot] = end;
    if (is_label)
        scanner->label = (struct word){pair.value, pair.length};
    if (is_label && scanner->value) {
        const char *earlier = EF_TAKE(scanner->value);

        offer(scanner, value_word, earlier, EF_VALUE_INLINE, false);
    }
    if (is_label && syntax == EF_VALUE_ELEMENT)
        return NULL;
    return pair.length > 0 && reader->take(&pair, reader->context) ? pair.value + pair.length
                                                                   : NULL;
}

static const char *read_element(struct scanner *scanner, struct word name)
{
    const char *after = name.start + name.length;
    const char *close = memchr(after, '>', strnlen(after, ATTRIBUTES_MAX));

    if (!close || close[-1] == '/' || memchr(after, '<', (size_t)(close - after)))
        return NULL;
    /* A property list has <key>NAME</key><string>VALUE</string>. */
    if (is(name, "string") && scanner->label.length > 0)
        name = value_word;
    return offer(scanner, name, close + 1, EF_VALUE_ELEMENT, false);
}

static size_t separator_length(const char *at)
{
    if (at[0] == '=')
        return at[1] == '=' ? 0 : at[1] == '>' ? 2 : 1;
    if (at[0] && strchr(":?+", at[0]) && at[1] == '=')
        return 2;
    return at[0] == ':' && at[1] != ':' && strncmp(at, "://", 3) != 0;
}

static const char *read_assignment(struct scanner *scanner, struct word name, const char *separator,
                                   size_t length, bool is_quoted)
{
    const char *value = ef_text_skip_blanks(separator + length);
    char before = byte_before(scanner, name);
    bool is_colon = *separator == ':' && length == 1;
    bool is_tight = value == separator + length;
    /* npm's keys start with a registry's address, as in //host/:_authToken. */
    bool is_first = scanner->words_in_line == 0 || (before == ':' && *name.start == '_');
    bool in_string = !is_quoted && strchr("\"'{", before);
    enum ef_value_syntax syntax = is_colon ? EF_VALUE_YAML : EF_VALUE_LINE;

    /* A shell's default value, as in ${NAME:-value} */
    if (is_colon && before == '{' && *value == '-')
        return offer(scanner, name, value + 1, EF_VALUE_INLINE, false);
    if (is_colon && is_tight && !is_quoted && !is_first)
        return NULL;
    if (is_quoted && *value == '\n' && value[strspn(value, " \t\n")] == '"')
        value += strspn(value, " \t\n");
    if (!is_colon && separator == name.start + name.length && !in_string &&
        !strchr("?&;", before) && (scanner->reader->is_shell || scanner->after_keyword))
        return is_tight ? offer(scanner, name, value, EF_VALUE_WORD, scanner->in_comment) : NULL;
    if (!is_first || in_string || (is_quoted && is_colon && is_tight))
        syntax = EF_VALUE_INLINE;
    return offer(scanner, name, value, syntax, scanner->in_comment || syntax == EF_VALUE_INLINE);
}

static bool is_last_word(const char *at)
{
    size_t length = strcspn(at, " \t\n");

    return strchr("\n#", *ef_text_skip_blanks(at + length)) || strchr("\"'", *at);
}

/* Only blanks part the name from the value: in fish, csh, netrc, options and servers' settings. */
static const char *read_juxtaposed(struct scanner *scanner, struct word name, const char *value)
{
    static const struct word authorization = {"Authorization", sizeof("Authorization") - 1};

    if (is(name, "bearer") || is(name, "basic"))
        return offer(scanner, authorization, value, EF_VALUE_INLINE, true);
    if (scanner->words_in_line == 0 &&
        (is(name, "machine") || (is(name, "default") && strncmp(value, "login", 5) == 0))) {
        scanner->in_netrc = true;
        return offer(scanner, (struct word){"machine", strlen("machine")}, value, EF_VALUE_WORD,
                     true);
    }
    if (scanner->in_netrc && is(name, "password"))
        return offer(scanner, name, value,
                     *value == '"' || is_last_word(value) ? EF_VALUE_LINE : EF_VALUE_WORD,
                     scanner->in_comment);
    if (scanner->after_set && scanner->words_in_line == 0)
        return offer(scanner, name, value, EF_VALUE_WORD, scanner->in_comment);
    if (*name.start == '-' && name.length > 1 && *value != '-')
        return offer(scanner, name, value, EF_VALUE_WORD, true);
    if (scanner->words_in_line == 0 && *value != '\\' && is_last_word(value))
        return offer(scanner, name, value, EF_VALUE_LINE, true);
    return NULL;
}

static const char *read_pair(struct scanner *scanner, struct word name)
{
    const char *after = name.start + name.length;
    char before = byte_before(scanner, name);
    const char *quote = after + (*after == '\\');
    bool is_quoted = (before == '"' || before == '\'') && *quote == before;

    if (before == '<')
        return read_element(scanner, name);
    if (is_quoted)
        after = quote + 1 + (quote[1] == ']');

    const char *next = *after == '=' || *after == ':' ? after : ef_text_skip_blanks(after);
    size_t separator = separator_length(next);

    if (separator > 0)
        return read_assignment(scanner, name, next, separator, is_quoted);
    /* A list of arguments, as in ["--token", "value"] */
    if (is_quoted && *next == ',' && *name.start == '-') {
        next += 1 + strspn(next + 1, " \t\n");
        return *next == before && next[1] != '-' ? offer(scanner, name, next, EF_VALUE_INLINE, true)
                                                 : NULL;
    }
    return next > after && *next && *next != '\n' && !is_quoted
               ? read_juxtaposed(scanner, name, next)
               : NULL;
}

/*
 * For every other syntax, as in define('NAME', 'VALUE') or a list: a long word that only
 * punctuation parts from the name. It is on the same line, or on an indented one.
 */
static const char *read_loosely(const struct scanner *scanner, struct word name)
{
    const struct ef_pair_reader *reader = scanner->reader;
    const char *at = name.start + name.length;
    const char *taken = NULL;

    /* The parts of an ARN are no names, while Clojure's and Ruby's :password is one. */
    if (name.length > EF_PAIR_NAME_MAX || (byte_before(scanner, name) == ':' && *at == ':'))
        return NULL;
    for (;;) {
        struct ef_pair pair = {name.start, name.length, at, .may_be_prose = true, .is_loose = true};

        while (pair.value - at < LOOSE_GAP_MAX && *pair.value &&
               (*pair.value == '\n'
                    ? isblank((unsigned char)pair.value[1])
                    : !is_name_byte(*pair.value) && strchr(" \t\"'`\\[(,:=>", *pair.value)))
            pair.value++;
        while (ef_base64_has_character((unsigned char)pair.value[pair.length]) ||
               pair.value[pair.length] == '.')
            pair.length++;
        pair.length += strspn(pair.value + pair.length, "=");
        if (pair.value == at || pair.value[-1] == '\\' || pair.length < LOOSE_VALUE_MIN ||
            !strchr(" \t\n\"'`\\]),;", pair.value[pair.length]) ||
            (pair.value[pair.length] && pair.value[pair.length + 1] == ':') ||
            !reader->wants(name.start, name.length, reader->context) ||
            !reader->take(&pair, reader->context))
            return taken;
        at = taken = pair.value + pair.length;
    }
}

static void count_word(struct scanner *scanner, struct word word)
{
    if (scanner->words_in_line > 0)
        scanner->words_in_line++;
    else if (is(word, "export") || is(word, "declare") || is(word, "typeset") ||
             is(word, "readonly"))
        scanner->after_keyword = true;
    else if (is(word, "set") || is(word, "setenv") || is(word, "setuvar") ||
             (is(word, "env") && word.start[word.length] == ' '))
        scanner->after_keyword = scanner->after_set = true;
    else if (*word.start != '-')
        scanner->words_in_line = 1;
    /* fish's `set` may follow `and`, `if` or `;`. */
    if (scanner->words_in_line > 0 && is(word, "set") &&
        strncmp(word.start + word.length, " -", 2) == 0) {
        scanner->words_in_line = 0;
        scanner->after_set = true;
    }
}

void ef_pairs_read(const char *text, const struct ef_pair_reader *reader)
{
    struct scanner scanner = {.reader = reader, .text = text, .line = text};

    for (size_t i = 0; i < NESTING_MAX; i++)
        scanner.ends[i] = text;
    for (const char *at = text; *at;) {
        struct word word = {at, 0};

        while (is_name_byte(at[word.length]))
            word.length++;
        if (word.length > 0) {
            scanner.column = (size_t)(at - scanner.line);

            const char *next = read_pair(&scanner, word);

            next = next ? next : read_loosely(&scanner, word);
            count_word(&scanner, word);
            at = next ? next : at + word.length;
            continue;
        }
        if (*at == '\n') {
            scanner.line = at + 1;
            scanner.words_in_line = 0;
            scanner.in_comment = scanner.after_keyword = scanner.after_set = false;
        } else if (scanner.words_in_line == 0 &&
                   (*at == '#' || *at == ';' || strncmp(at, "// ", 3) == 0)) {
            scanner.in_comment = true;
        } else if (*at == '}' || (at[0] == '/' && at[1] == '>')) {
            scanner.label.length = 0;
            scanner.value = NULL;
        }
        /* In a string, \n parts two lines, and its `n` is no part of the next name. */
        at += at[0] == '\\' && at[1] == 'n' ? 2 : 1;
    }
}

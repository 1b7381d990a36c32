#include "policy/resolve/shell_word.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "policy/path_pattern.h"

#define CHOICES_MAX 64 /* of one word */
#define LENGTH_MAX 4096
#define NESTING_MAX 8
#define WORD_ENDS " \t\r\n;&|()<>"
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static const char unknown[] = {EF_SHELL_UNKNOWN, '\0'};

static void read_until(struct ef_shell_text *text, const char *ends, int depth,
                       struct ef_set *patterns);

/* Continues each of the word's choices with each of the endings. */
static void append(struct ef_set *choices, const struct ef_strings *endings)
{
    EF_AUTO(ef_set_clear) struct ef_set starts = *choices;

    *choices = (struct ef_set){0};
    for (size_t i = 0; i < starts.list.count; i++) {
        for (size_t j = 0; j < endings->count && choices->list.count < CHOICES_MAX; j++) {
            EF_FREE char *longer = ef_format("%s%s", starts.list.items[i], endings->items[j]);

            if (strlen(longer) <= LENGTH_MAX)
                ef_set_add(choices, longer);
        }
    }
}

static void append_one(struct ef_set *choices, const char *pattern)
{
    append(choices, &(struct ef_strings){(char *[]){(char *)pattern}, 1});
}

static void append_literal(struct ef_shell_text *text, size_t length, struct ef_set *choices)
{
    EF_FREE char *literal = ef_copy(text->at, length);
    EF_FREE char *pattern = ef_path_quote(literal);

    append_one(choices, pattern);
    text->at += length;
}

/* Returns the length of the bracket at `start` with all that it holds, or of the line's rest. */
static size_t bracket_length(const char *start, char closing)
{
    size_t length = 1;

    for (int open = 1; open > 0 && start[length] && start[length] != '\n'; length++)
        open += start[length] == closing ? -1 : start[length] == *start;
    return length;
}

/* Scripts find their own folder as $(dirname "$0"), ${0:A:h} and their like. */
static bool means_own_folder(const char *inside)
{
    bool names_script = *inside == '0' || strstr(inside, "$0") || strstr(inside, "BASH_SOURCE") ||
                        strstr(inside, "%x") || strstr(inside, "status ");

    return names_script &&
           (strstr(inside, "dirname") || strstr(inside, "%/*") || strstr(inside, ":h"));
}

/* `inside` is NAME, NAME[@], NAME:-DEFAULT and so on. */
/* NOLINTNEXTLINE(misc-no-recursion): it is bounded by NESTING_MAX */
static void expand_variable(const struct ef_shell_text *text, const char *inside, int depth,
                            struct ef_set *values)
{
    EF_FREE char *name = ef_copy(inside, strspn(inside, NAME_BYTES));
    const char *rest = inside + strlen(name);

    /* The working folder is another when a shell starts, and each PATH is counted by itself. */
    if (strcmp(name, "PWD") == 0 || strcmp(name, "PATH") == 0)
        return;
    rest += *rest == ':';
    if (strchr("[-=", *rest))
        ef_variables_get(text->variables, name, values);
    if (*rest == '-' || *rest == '=') {
        struct ef_shell_text fallback = {rest + 1, text->folder, text->variables};

        read_until(&fallback, "", depth + 1, values);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void read_expansion(struct ef_shell_text *text, int depth, struct ef_set *choices)
{
    EF_AUTO(ef_set_clear) struct ef_set values = {0};
    const char *start = text->at + (*text->at == '$');
    bool is_bracket = *start && strchr("{(`", *start);
    const char *closing = *start == '{' ? "}" : *start == '(' ? ")" : "`";
    size_t length = is_bracket ? bracket_length(start, *closing) : strspn(start, NAME_BYTES);
    EF_FREE char *inside =
        is_bracket ? ef_copy(start + 1, length > 1 ? length - 2 : 0) : ef_copy(start, length);

    text->at = start + length;
    if (is_bracket && means_own_folder(inside))
        ef_set_add(&values, text->folder);
    else if (!is_bracket || *start == '{')
        expand_variable(text, inside, depth, &values);
    if (values.list.count == 0)
        ef_set_add(&values, unknown);
    append(choices, &values.list);
}

/* {a,b,c} */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void read_alternatives(struct ef_shell_text *text, int depth, struct ef_set *choices)
{
    EF_AUTO(ef_set_clear) struct ef_set alternatives = {0};

    do {
        text->at++;
        read_until(text, ",}" WORD_ENDS, depth + 1, &alternatives);
    } while (*text->at == ',');
    text->at += *text->at == '}';
    append(choices, &alternatives.list);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void read_unquoted(struct ef_shell_text *text, bool is_first, int depth,
                          struct ef_set *choices)
{
    const char *home = getenv("HOME");
    char byte = *text->at;

    if (byte == '\'') {
        text->at++;
        append_literal(text, strcspn(text->at, "'\n"), choices);
        text->at += *text->at == '\'';
    } else if (byte == '{' && text->at[strcspn(text->at, ",}" WORD_ENDS)] == ',') {
        read_alternatives(text, depth, choices);
    } else if (byte == '*' || byte == '?' || (byte == '[' && isalnum((unsigned char)text->at[1]))) {
        append_one(choices, byte == '*' ? "*" : "?");
        text->at += byte == '['   ? bracket_length(text->at, ']')
                    : byte == '*' ? strspn(text->at, "*")
                                  : 1;
    } else if (byte == '~' && is_first && home && strchr("/" WORD_ENDS, text->at[1])) {
        EF_FREE char *pattern = ef_path_quote(home);

        append_one(choices, pattern);
        text->at++;
    } else {
        append_literal(text, 1 + strcspn(text->at + 1, "\\\"'`$*?[{,}~" WORD_ENDS), choices);
    }
}

/* A quote ends with its line, so that one stray quote does not hide the rest of the script. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void read_until(struct ef_shell_text *text, const char *ends, int depth,
                       struct ef_set *patterns)
{
    EF_AUTO(ef_set_clear) struct ef_set choices = {0};
    const char *start = text->at;
    bool is_quoted = false;

    ef_set_add(&choices, "");
    while (depth < NESTING_MAX && *text->at && *text->at != '\n' &&
           (is_quoted || !strchr(ends, *text->at))) {
        if (*text->at == '"') {
            is_quoted = !is_quoted;
            text->at++;
        } else if (*text->at == '\\' && text->at[1]) {
            text->at++;
            append_literal(text, 1, &choices);
        } else if (*text->at == '$' || *text->at == '`') {
            read_expansion(text, depth, &choices);
        } else if (is_quoted) {
            append_literal(text, 1 + strcspn(text->at + 1, "\\\"`$\n"), &choices);
        } else {
            read_unquoted(text, text->at == start || text->at[-1] == ':', depth, &choices);
        }
    }
    for (size_t i = 0; i < choices.list.count; i++)
        ef_set_add(patterns, choices.list.items[i]);
}

void ef_shell_word_read(struct ef_shell_text *text, struct ef_set *patterns)
{
    read_until(text, WORD_ENDS, 0, patterns);
}

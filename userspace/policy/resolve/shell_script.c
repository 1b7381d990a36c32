#include "policy/resolve/shell_script.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/path_pattern.h"
#include "policy/resolve/shell_word.h"

#define BLANKS " \t\r"
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

struct reader {
    struct ef_shell_text text;
    struct ef_variables *variables;
    struct ef_script_uses *uses;
};

void ef_script_uses_clear(struct ef_script_uses *uses)
{
    ef_set_clear(&uses->sourced);
    ef_set_clear(&uses->executed);
}

/* Returns whether the command has another word. */
static bool skip_blanks(struct reader *reader)
{
    const char **at = &reader->text.at;

    for (*at += strspn(*at, BLANKS); strncmp(*at, "\\\n", 2) == 0; *at += strspn(*at, BLANKS))
        *at += 2;
    if (**at == '#')
        *at += strcspn(*at, "\n");
    return !strchr("\n;&|()<>", **at);
}

/* Steps over the next word if it is one of these, each of which has a blank after it. */
static bool take(struct reader *reader, const char *words)
{
    size_t length = strcspn(reader->text.at, BLANKS "\n");

    for (; *words; words = strchr(words, ' ') + 1) {
        if (strncmp(words, reader->text.at, length) == 0 && words[length] == ' ') {
            reader->text.at += length;
            return true;
        }
    }
    return false;
}

static void skip_options(struct reader *reader)
{
    while (skip_blanks(reader) && *reader->text.at == '-')
        reader->text.at += strcspn(reader->text.at, BLANKS "\n;");
}

static void read_rest(struct reader *reader, struct ef_set *words)
{
    while (skip_blanks(reader))
        ef_shell_word_read(&reader->text, words);
}

/* Nothing is looked at, so a long function costs little. A quote ends with its line. */
static void skip_rest(struct reader *reader)
{
    for (const char **at = &reader->text.at; skip_blanks(reader);) {
        char first = **at;

        if (first == '"' || first == '\'') {
            *at += 1 + strcspn(*at + 1, (char[]){first, '\n', '\0'});
            *at += **at == first;
        } else {
            *at += 1 + strcspn(*at + 1, BLANKS "\n;&|()\"'");
        }
        while (**at == '#')
            ++*at;
    }
}

static char *read_name(struct reader *reader)
{
    char *name = ef_copy(reader->text.at, strspn(reader->text.at, NAME_BYTES));

    reader->text.at += strlen(name);
    return name;
}

/* What is unknown may end a file's name, as in ~/.zshrc.$HOST. Anywhere else it could mean
 * anything. */
static bool is_certain_enough(char *pattern)
{
    const char *name = basename(pattern);
    char *unknown = strchr(pattern, EF_SHELL_UNKNOWN);

    if (unknown && unknown <= name)
        return false;
    for (; unknown; unknown = strchr(unknown, EF_SHELL_UNKNOWN))
        *unknown = '*';
    return *name != '\0';
}

static void assign(struct reader *reader, const char *name, const struct ef_set *values)
{
    for (size_t i = 0; *name && strcmp(name, "HOME") != 0 && i < values->list.count; i++) {
        for (char *rest = values->list.items[i], *part; (part = strsep(&rest, ":"));) {
            if (*part && !strchr(part, EF_SHELL_UNKNOWN))
                ef_variables_assign(reader->variables, name, part);
        }
    }
}

/* NAME=VALUE, NAME+=VALUE or NAME=(VALUE...). Returns false if the word is none of those. */
static bool read_assignment(struct reader *reader)
{
    EF_AUTO(ef_set_clear) struct ef_set values = {0};
    const char *sign = reader->text.at + strspn(reader->text.at, NAME_BYTES);

    sign += *sign == '+';
    if (sign == reader->text.at || *sign != '=')
        return false;

    EF_FREE char *name = read_name(reader);

    reader->text.at = sign + 1;
    if (*reader->text.at != '(')
        ef_shell_word_read(&reader->text, &values);
    else
        do {
            reader->text.at++;
            read_rest(reader, &values);
        } while (*reader->text.at == '\n');
    assign(reader, strcmp(name, "path") == 0 ? "PATH" : name, &values);
    return true;
}

/* `for NAME in VALUE...`, and fish's `set NAME VALUE...`. */
static void read_list(struct reader *reader)
{
    EF_AUTO(ef_set_clear) struct ef_set values = {0};

    skip_options(reader);

    EF_FREE char *name = read_name(reader);

    skip_blanks(reader);
    if (!take(reader, "in ") && *reader->text.at == '(')
        reader->text.at++;
    read_rest(reader, &values);
    assign(reader, name, &values);
}

/* A shell starts in the home. A relative path that leads nowhere from there is meant for later. */
static void read_sourced(struct reader *reader)
{
    EF_AUTO(ef_set_clear) struct ef_set words = {0};
    const char *home = getenv("HOME");

    skip_options(reader);
    ef_shell_word_read(&reader->text, &words);
    for (size_t i = 0; i < words.list.count; i++) {
        char *word = words.list.items[i];
        EF_FREE char *rest = ef_format("/%s", word + (strncmp(word, "./", 2) == 0 ? 2 : 0));
        EF_FREE char *at_home = ef_path_join(home ? home : "", rest);

        if (!is_certain_enough(word))
            continue;
        if (*word == '/')
            ef_set_add(&reader->uses->sourced, word);
        else if (access(at_home, F_OK) == 0)
            ef_set_add(&reader->uses->sourced, at_home);
    }
}

static void read_command(struct reader *reader)
{
    while (skip_blanks(reader) &&
           (read_assignment(reader) ||
            take(reader, "if then else elif do while ! { and or not begin builtin command export "
                         "local typeset declare readonly -a -g -r -x -gx ")))
        ;
    if (take(reader, ". \\. source "))
        read_sourced(reader);
    else if (take(reader, "for foreach set "))
        read_list(reader);
    else if (take(reader, "exec "))
        read_rest(reader, &reader->uses->executed);
    skip_rest(reader);
}

void ef_shell_script_read(const char *script, const char *folder, struct ef_variables *variables,
                          struct ef_script_uses *uses)
{
    EF_FREE char *pattern = ef_path_quote(folder);
    struct reader reader = {{script, pattern, variables}, variables, uses};

    for (read_command(&reader); *reader.text.at; read_command(&reader))
        reader.text.at++;
}

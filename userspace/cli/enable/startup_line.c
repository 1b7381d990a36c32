#include "cli/enable/startup_line.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "cli/enable/shims.h"

/* These continue the line's comment. They are all that `disable` needs to know of its place. */
#define FIRST ", here too since the rest may end early"
#define AFTER_BREAK ", which also added the line break above"

const char *ef_startup_line(const char *path)
{
    if (strcmp(basename(path), "config.fish") == 0)
        return "if test -r ~/" EF_SHIMS_HOME "/start.fish; source ~/" EF_SHIMS_HOME
               "/start.fish; end # envfence enable";
    return "if [ -r ~/" EF_SHIMS_HOME "/start.sh ]; then . ~/" EF_SHIMS_HOME
           "/start.sh; fi # envfence enable";
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *next_line(const char *text)
{
    const char *end = strchrnul(text, '\n');

    return *end ? end + 1 : end;
}

static bool is_of_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '-';
}

/* Returns the first line at or after `text` that is no comment and has these words, or NULL. */
static const char *find_words(const char *text, const char *words)
{
    size_t length = strlen(words);

    for (const char *line = text; *line; line = next_line(line)) {
        const char *end = next_line(line);

        if (line[strspn(line, " \t")] == '#')
            continue;
        for (const char *at = line; (at = memmem(at, (size_t)(end - at), words, length)); at++) {
            if ((at == line || !is_of_word(at[-1])) && !is_of_word(at[length]))
                return line;
        }
    }
    return NULL;
}

bool ef_startup_line_is_in(const char *text)
{
    return find_words(text, "envfence/start.sh") || find_words(text, "envfence/start.fish");
}

/* The condition may hold only in some terminals, where no check of a new shell would see it. */
static bool may_end_early(const char *text)
{
    return find_words(text, "return") || find_words(text, "exit") || find_words(text, "exec");
}

/* After a final backslash, the shell would take a new line for the rest of that command. */
static bool ends_in_backslash(const char *text)
{
    size_t length = strlen(text);

    length -= length > 0 && text[length - 1] == '\n';
    return length > 0 && text[length - 1] == '\\';
}

/* The end is the place that counts, since the file may put other folders first on PATH. */
char *ef_startup_line_add(const char *path, const char *text)
{
    const char *line = ef_startup_line(path);
    const char *rest = starts_with(text, "#!") ? next_line(text) : text;
    bool lacks_break = *text && text[strlen(text) - 1] != '\n';
    bool is_continued = *rest && ends_in_backslash(text);
    EF_FREE char *first = ef_format("%s" FIRST "\n", line);
    EF_FREE char *last = ef_format(lacks_break ? "\n%s" AFTER_BREAK "\n" : "%s\n", line);

    return ef_format("%.*s%s%s%s", (int)(rest - text), text,
                     is_continued || may_end_early(text) ? first : "", rest,
                     is_continued ? "" : last);
}

/*
 * Returns where the user's text goes on after our line at `at`, or NULL if it is not ours. Release
 * 0.1.0 left its line without a break in a file that had none, so the user's next line may follow
 * it at once.
 */
static const char *skip_line(const char *at, const char *line, bool *has_added_break)
{
    if (!starts_with(at, line))
        return NULL;
    at += strlen(line);
    *has_added_break = *at == '\0' || starts_with(at, AFTER_BREAK);
    if (starts_with(at, FIRST))
        at += strlen(FIRST);
    else if (starts_with(at, AFTER_BREAK))
        at += strlen(AFTER_BREAK);
    if (*at == '\n' || starts_with(at, "\r\n"))
        return next_line(at);
    /* The user has written more into the comment, which must not become a command. */
    return *at && strchr(" \t,.:;", *at) ? NULL : at;
}

char *ef_startup_line_remove(const char *path, const char *text)
{
    char *kept = ef_alloc(strlen(text) + 1, 1);
    size_t length = 0;

    for (const char *at = text; *at;) {
        bool has_added_break = false;
        const char *after = skip_line(at, ef_startup_line(path), &has_added_break);

        if (!after) {
            after = next_line(at);
            memcpy(kept + length, at, (size_t)(after - at));
            length += (size_t)(after - at);
        } else if (has_added_break && *after == '\0' && length > 0) {
            kept[--length] = '\0';
        }
        at = after;
    }
    return kept;
}

unsigned ef_startup_find_definition(const char *text, const char *command)
{
    EF_FREE char *alias = ef_format("alias %s", command);
    EF_FREE char *keyword = ef_format("function %s", command);
    EF_FREE char *brackets = ef_format("%s()", command);
    const char *found = find_words(text, alias);
    unsigned number = 1;

    found = found ? found : find_words(text, keyword);
    found = found ? found : find_words(text, brackets);
    for (const char *at = text; found && at < found; at = next_line(at))
        number++;
    return found ? number : 0;
}

#include "agent/command_line.h"

#include <fcntl.h>
#include <unistd.h>

#include "abi/record.h"
#include "abi/tables.h"
#include "automaton/pattern.h"
#include "base/descriptor.h"

#define FIRST_LINE_MAX 255

/* For a script the kernel puts the one argument of its `#!` line, and its path, before the rest. */
static void add_script_words(const char *path, struct ef_strings *words)
{
    EF_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    char line[FIRST_LINE_MAX + 1] = "";

    if (read(fd, line, FIRST_LINE_MAX) < 2 || strncmp(line, "#!", 2) != 0)
        return;

    char *end = line + strcspn(line, "\n");

    while (end[-1] == ' ' || end[-1] == '\t')
        end--;
    *end = '\0';

    const char *argument = line + 2 + strspn(line + 2, " \t");

    argument += strcspn(argument, " \t");
    argument += strspn(argument, " \t");

    EF_FREE char *pattern = ef_pattern_quote(argument);

    if (*pattern)
        ef_strings_add(words, pattern);
    ef_strings_add(words, words->items[1]);
}

char *ef_command_line_pattern(const char *path, const struct ef_strings *arguments)
{
    EF_AUTO(ef_strings_clear) struct ef_strings words = {0};
    EF_FREE char *program = ef_pattern_quote(path);

    ef_strings_add(&words, "");
    ef_strings_add(&words, program);
    add_script_words(path, &words);
    for (size_t i = 0; i < arguments->count; i++)
        ef_strings_add(&words, arguments->items[i]);

    EF_FREE char *pattern = ef_strings_join(&words, (char[]){EF_ARGUMENT_MARK, '\0'});

    return strlen(path) < EF_NAME_MAX - 1 && strlen(pattern) < EF_PATH_MAX ? EF_TAKE(pattern)
                                                                           : NULL;
}

/* What a command can ask about its call and of its user, and how it reports a failure. */
#include "cli/framework/command.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/strings.h"
#include "base/suggest.h"

size_t ef_command_option_count(const struct ef_command *command)
{
    size_t count = 0;

    while (command->options && command->options[count].name)
        count++;
    return count;
}

const struct ef_strings *ef_call_values(const struct ef_call *call, const char *option)
{
    size_t count = ef_command_option_count(call->command);
    size_t i = 0;

    while (i < count && strcmp(call->command->options[i].name, option) != 0)
        i++;
    assert(i < count);
    return &call->values[i];
}

bool ef_call_has(const struct ef_call *call, const char *option)
{
    return ef_call_values(call, option)->count > 0;
}

const char *ef_call_value(const struct ef_call *call, const char *option)
{
    const struct ef_strings *values = ef_call_values(call, option);

    return values->count > 0 ? values->items[0] : NULL;
}

int ef_call_reject(const struct ef_call *call, const char *format, ...)
{
    const struct ef_command *command = call->command;
    struct ef_error error;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error.text, sizeof(error.text), format, arguments);
    va_end(arguments);
    ef_say("%s\nUsage: envfence %s%s%s\nTry 'envfence %s --help'.", error.text, command->name,
           command->usage && *command->usage ? " " : "", command->usage ? command->usage : "",
           command->name);
    return command->wraps_program ? EF_EXIT_NOT_STARTED : EF_EXIT_USAGE;
}

char *ef_argument_show(const char *argument)
{
    return ef_escape(argument, strcspn(argument, "="));
}

int ef_consent_ask(struct ef_error *error)
{
    char answer[16] = "";

    if (!isatty(STDIN_FILENO))
        return ef_fail(
            error, -ENOTTY,
            "there is no terminal to ask on, so nothing was changed; add --yes to agree");
    fflush(stdout);
    fputs("Go ahead? [y/N] ", stderr);
    if (fgets(answer, sizeof(answer), stdin) &&
        (strcasecmp(answer, "y\n") == 0 || strcasecmp(answer, "yes\n") == 0))
        return 0;
    return ef_fail(error, -ECANCELED, "nothing was changed");
}

const struct ef_command *ef_command_find(const struct ef_command *const *commands, const char *name)
{
    struct ef_suggestion suggestion = {.typed = name + strspn(name, "-")};
    EF_FREE char *shown = ef_argument_show(name);

    for (; *commands; commands++) {
        if (strcmp((*commands)->name, name) == 0)
            return *commands;
        ef_suggestion_offer(&suggestion, (*commands)->name);
    }
    if (suggestion.best)
        ef_say("unknown command '%s'; did you mean '%s'?", shown, suggestion.best);
    else
        ef_say("unknown command '%s'; 'envfence --help' lists the commands", shown);
    return NULL;
}

int ef_command_fail(const struct ef_error *error, int status)
{
    ef_say("%s", error->text);
    return status;
}

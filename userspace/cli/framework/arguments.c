/*
 * Parses a command's arguments. It does not use getopt_long, which takes abbreviations, so a
 * misspelt flag could pass for another, and which lets the environment change how arguments are
 * read.
 */
#include "cli/framework/arguments.h"

#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"
#include "cli/framework/help.h"

static void call_clear(struct ef_call *call)
{
    for (size_t i = 0; i < ef_command_option_count(call->command); i++)
        ef_strings_clear(&call->values[i]);
    free(call->values);
    free(call->operands);
}

static bool is_choice(const char *choices, const char *value)
{
    for (const char *choice = choices; *choice; choice += strspn(choice, " ")) {
        size_t length = strcspn(choice, " ");

        if (length == strlen(value) && memcmp(choice, value, length) == 0)
            return true;
        choice += length;
    }
    return false;
}

static int reject_unknown(const struct ef_call *call, const char *argument)
{
    EF_FREE char *shown = ef_argument_show(argument);
    struct ef_suggestion suggestion = {.typed = shown + strspn(shown, "-")};

    ef_suggestion_offer(&suggestion, "help");
    for (size_t i = 0; i < ef_command_option_count(call->command); i++)
        ef_suggestion_offer(&suggestion, call->command->options[i].name);
    if (suggestion.best)
        return ef_call_reject(call, "unknown option '%s'; did you mean '--%s'?", shown,
                              suggestion.best);
    return ef_call_reject(call, "unknown option '%s'", shown);
}

/* `attached` is the value that came in the same argument. Otherwise the next one is taken. */
static int take_option(struct ef_call *call, const struct ef_option *option, const char *attached,
                       char ***rest)
{
    struct ef_strings *values = &call->values[option - call->command->options];
    const char *value = attached;

    if (values->count > 0 && !option->repeats)
        return ef_call_reject(call, "--%s is given twice", option->name);
    if (!option->argument && value)
        return ef_call_reject(call, "--%s takes no value; give it or leave it out", option->name);
    if (option->argument && !value) {
        /* Do not take `--something` as the value: that option would silently have no effect. */
        if (!**rest || strncmp(**rest, "--", 2) == 0)
            return ef_call_reject(call, "--%s needs a value: %s", option->name, option->argument);
        value = *(*rest)++;
    }
    if (value && ef_option_choices(option) && !is_choice(ef_option_choices(option), value))
        return ef_call_reject(call, "--%s takes one of: %s", option->name,
                              ef_option_choices(option));
    ef_strings_add(values, value ? value : "");
    return 0;
}

static int parse_long(struct ef_call *call, const char *argument, char ***rest)
{
    const char *name = argument + 2;
    size_t length = strcspn(name, "=");

    for (size_t i = 0; i < ef_command_option_count(call->command); i++) {
        const struct ef_option *option = &call->command->options[i];

        if (strlen(option->name) == length && memcmp(option->name, name, length) == 0)
            return take_option(call, option, name[length] ? name + length + 1 : NULL, rest);
    }
    return reject_unknown(call, argument);
}

static const struct ef_option *find_letter(const struct ef_command *command, char letter)
{
    for (size_t i = 0; i < ef_command_option_count(command); i++) {
        if (command->options[i].letter == letter)
            return &command->options[i];
    }
    return NULL;
}

static int parse_letters(struct ef_call *call, const char *argument, char ***rest)
{
    for (const char *letter = argument + 1; *letter; letter++) {
        const struct ef_option *option = find_letter(call->command, *letter);

        if (!option)
            return reject_unknown(call, argument);
        if (option->argument || letter[1] == '=')
            return take_option(call, option, letter[1] ? letter + 1 : NULL, rest);

        int status = take_option(call, option, NULL, rest);

        if (status != 0)
            return status;
    }
    return 0;
}

static int check_complete(const struct ef_call *call)
{
    const struct ef_command *command = call->command;

    for (size_t i = 0; i < ef_command_option_count(command); i++) {
        if (command->options[i].required && call->values[i].count == 0)
            return ef_call_reject(call, "%s needs --%s", command->name, command->options[i].name);
    }
    if (call->operand_count < command->min_operands)
        return ef_call_reject(call, "%s needs %s", command->name,
                              command->wraps_program ? "a command to run" : "an argument");
    if (call->operand_count > command->max_operands)
        return ef_call_reject(call, "too many arguments for %s", command->name);
    return 0;
}

int ef_command_invoke(const struct ef_command *const *commands, const struct ef_command *command,
                      char **arguments)
{
    size_t count = 0;

    while (arguments[count])
        count++;

    EF_AUTO(call_clear)
    struct ef_call call = {
        .commands = commands,
        .command = command,
        .values = ef_alloc(ef_command_option_count(command), sizeof(*call.values)),
        .operands = ef_alloc(count + 1, sizeof(*call.operands)),
    };
    bool options_ended = false;
    int status = 0;

    while (*arguments && status == 0) {
        char *argument = *arguments++;

        if (options_ended || argument[0] != '-' || argument[1] == '\0') {
            call.operands[call.operand_count++] = argument;
            options_ended |= command->wraps_program;
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
        } else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            ef_help_print_command(command);
            return EF_EXIT_OK;
        } else {
            status = (argument[1] == '-' ? parse_long : parse_letters)(&call, argument, &arguments);
        }
    }
    if (status == 0)
        status = check_complete(&call);
    return status != 0 ? status : command->run(&call);
}

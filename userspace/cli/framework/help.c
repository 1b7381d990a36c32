#include "cli/framework/help.h"

#include <string.h>

#define LINE_WIDTH 80
#define OPTION_COLUMN 26

/* Fills lines from `column` on, which is where the cursor stands. */
static void print_wrapped(const char *text, int column)
{
    int used = column;

    while (*text) {
        int length = (int)strcspn(text, " ");

        if (used > column && used + 1 + length > LINE_WIDTH)
            used = printf("\n%*s", column, "") - 1;
        used += printf("%s%.*s", used > column ? " " : "", length, text);
        text += length;
        text += strspn(text, " ");
    }
    putchar('\n');
}

static void print_option(const struct ef_option *option)
{
    int used = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

    used += printf("--%s", option->name);
    if (option->argument)
        used += printf(" %s", option->argument);
    if (used + 2 > OPTION_COLUMN) {
        putchar('\n');
        used = 0;
    }
    printf("%*s", OPTION_COLUMN - used, "");

    EF_FREE char *help = option->list_choices
                             ? ef_format("%s: %s", option->help, option->list_choices())
                             : ef_strdup(option->help);

    print_wrapped(help, OPTION_COLUMN);
}

/* Paragraphs are filled. A line that starts with a blank is an example, and stays as it is. */
static void print_description(const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        EF_FREE char *line = ef_copy(text, length);

        if (line[0] == ' ')
            puts(line);
        else
            print_wrapped(line, 0);
        text += length + (text[length] == '\n');
    }
}

void ef_help_print_command(const struct ef_command *command)
{
    const char *usage = command->usage ? command->usage : "";

    printf("Usage: envfence %s%s%s\n\n%s\n", command->name, *usage ? " " : "", usage,
           command->summary);
    if (command->description) {
        putchar('\n');
        print_description(command->description);
    }
    puts("\nOptions:");
    for (size_t i = 0; i < ef_command_option_count(command); i++)
        print_option(&command->options[i]);
    print_option(&(struct ef_option){.name = "help", .letter = 'h', .help = "show this help"});
}

void ef_help_print_overview(const struct ef_command *const *commands, FILE *stream)
{
    fputs("Usage: envfence COMMAND [ARGUMENT...]\n"
          "       envfence --help | --version\n\n"
          "Keeps your secrets from an agent's tools, from MCP servers and from CI steps.\n\n"
          "Commands:\n",
          stream);
    for (const struct ef_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-13s%s\n", (*command)->name, (*command)->summary);
    fputs("\n'envfence COMMAND --help' describes a command.\n", stream);
}

static int run_help(const struct ef_call *call)
{
    if (call->operand_count == 0) {
        ef_help_print_overview(call->commands, stdout);
        return EF_EXIT_OK;
    }

    const struct ef_command *command = ef_command_find(call->commands, call->operands[0]);

    if (!command)
        return EF_EXIT_USAGE;
    ef_help_print_command(command);
    return EF_EXIT_OK;
}

const struct ef_command ef_command_help = {
    .name = "help",
    .usage = "[COMMAND]",
    .summary = "List the commands, or describe one",
    .max_operands = 1,
    .completion = EF_COMPLETE_OWN_COMMAND,
    .run = run_help,
};

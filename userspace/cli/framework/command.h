/* A command describes itself once. Parsing, --help and the completions all read that. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/exit.h"
#include "base/memory.h"
#include "base/strings.h"

/* What a shell should offer for an argument. */
enum ef_completion {
    EF_COMPLETE_NOTHING,
    EF_COMPLETE_FILE,
    EF_COMPLETE_POLICY,
    EF_COMPLETE_CGROUP,
    EF_COMPLETE_PID,
    EF_COMPLETE_COMMAND,
    EF_COMPLETE_CHOICES,
    EF_COMPLETE_OWN_COMMAND, /* one of envfence's */
    EF_COMPLETE_COUNT,
};

struct ef_option {
    const char *name; /* without the dashes; never matched by a prefix */
    char letter;
    const char *argument; /* its name in the help, or NULL if the option takes none */
    const char *help;
    bool repeats;
    bool required;
    enum ef_completion completion;
    const char *choices;               /* separated by spaces; any other argument is a wrong call */
    const char *(*list_choices)(void); /* in their place, where a table elsewhere has them */
};

/* Returns NULL if the option takes any argument. */
static inline const char *ef_option_choices(const struct ef_option *option)
{
    return option->list_choices ? option->list_choices() : option->choices;
}

struct ef_command;

struct ef_call {
    const struct ef_command *const *commands; /* all that there are, for those that list them */
    const struct ef_command *command;
    struct ef_strings *values; /* one list for each option of the command */
    char **operands;           /* ends with NULL */
    size_t operand_count;
};

#define EF_OPERANDS_ANY ((size_t)-1)

struct ef_command {
    const char *name;
    const char *usage;               /* what follows the name in the synopsis */
    const char *summary;             /* one line */
    const char *description;         /* the rest of --help */
    const struct ef_option *options; /* ends with a zeroed one; may be NULL */
    size_t min_operands;
    size_t max_operands;
    enum ef_completion completion; /* of the operands */
    const char *choices;           /* for EF_COMPLETE_CHOICES, separated by spaces */
    /* The operands are a program: options end at the first, and a wrong call exits with 125. */
    bool wraps_program;
    int (*run)(const struct ef_call *call);
};

size_t ef_command_option_count(const struct ef_command *command);

bool ef_call_has(const struct ef_call *call, const char *option);
/* Returns NULL if the option was not given. */
const char *ef_call_value(const struct ef_call *call, const char *option);
const struct ef_strings *ef_call_values(const struct ef_call *call, const char *option);

/* Reports a wrong call, points to --help, and returns the command's exit status for one. */
int ef_call_reject(const struct ef_call *call, const char *format, ...) EF_PRINTF(2);

/* Prints the error, and returns `status` for the command to exit with. */
int ef_command_fail(const struct ef_error *error, int status);

/* Returns an argument in a form fit for a message: escaped, and cut at an `=`. */
char *ef_argument_show(const char *argument);

/* Asks on the terminal whether to go ahead. Anything but a yes is an error, as is no terminal. */
int ef_consent_ask(struct ef_error *error);

/* If there is no such command, says so with a suggestion, and returns NULL. */
const struct ef_command *ef_command_find(const struct ef_command *const *commands,
                                         const char *name);

/* Completion scripts, written from the table of commands. */
#include <stdio.h>
#include <string.h>

#include "cli/framework/command.h"

/* Prints text for a place between single quotes, with a backslash before each of `special`. */
static void print_quoted(const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

/* It needs no bash-completion package, but hands a wrapped command to it if it is there. */
static const char bash_engine[] =
    "_envfence_files() {\n"
    "    compopt -o filenames 2>/dev/null\n"
    "    mapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < <(compgen \"$@\")\n"
    "}\n\n"
    "# Names from the file system are compared here: compgen -W would expand them.\n"
    "_envfence_lines() {\n"
    "    local line\n"
    "    while read -r line; do\n"
    "        [[ $line != \"$current\"* || $line == *[!-+.[:alnum:]_]* ]] || "
    "COMPREPLY+=(\"$line\")\n"
    "    done\n"
    "}\n\n"
    "_envfence_offer() {\n"
    "    case $1 in\n"
    "    file) _envfence_files -f -- \"$current\" ;;\n"
    "    cgroup) _envfence_files -d -- \"${current:-/sys/fs/cgroup/}\" ;;\n"
    "    pid) _envfence_lines < <(cd /proc && compgen -G '[0-9]*') ;;\n"
    "    command) _envfence_files -c -- \"$current\" ;;\n"
    "    policy)\n"
    "        _envfence_lines < <(envfence presets --names 2>/dev/null)\n"
    "        _envfence_files -f -X '!*.policy' -- \"$current\"\n"
    "        _envfence_files -f -X '!*.efc' -- \"$current\"\n"
    "        _envfence_files -d -- \"$current\" ;;\n"
    "    words:*) mapfile -t COMPREPLY < <(compgen -W \"${1#words:}\" -- \"$current\") ;;\n"
    "    esac\n"
    "}\n\n"
    "_envfence() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} options operands word pending='' ended='' i\n"
    "    local -A values=()\n"
    "    COMPREPLY=()\n"
    "    if ((COMP_CWORD == 1)); then\n"
    "        _envfence_describe help\n"
    "        _envfence_offer \"$operands --help --version\"\n"
    "        return\n"
    "    fi\n"
    "    _envfence_describe \"${COMP_WORDS[1]}\" || return 0\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        word=${COMP_WORDS[i]}\n"
    "        if [[ $word == = ]]; then\n"
    "            pending=${pending:-nothing}\n"
    "        elif [[ $pending ]]; then\n"
    "            pending=''\n"
    "        elif [[ ! $ended && $word == -- ]]; then\n"
    "            ended=yes\n"
    "        elif [[ ! $ended && $word == -* ]]; then\n"
    "            pending=${values[$word]:-}\n"
    "        elif [[ $operands == command ]]; then\n"
    "            if declare -F _command_offset >/dev/null; then\n"
    "                _command_offset \"$i\"\n"
    "            else\n"
    "                _envfence_offer file\n"
    "            fi\n"
    "            return\n"
    "        else\n"
    "            operands=nothing\n"
    "        fi\n"
    "    done\n"
    "    [[ $current != = ]] || current=''\n"
    "    if [[ $pending ]]; then\n"
    "        _envfence_offer \"$pending\"\n"
    "    elif [[ ! $ended && $current == -* ]]; then\n"
    "        _envfence_offer \"words:$options\"\n"
    "    else\n"
    "        _envfence_offer \"$operands\"\n"
    "    fi\n"
    "}\n\n"
    "complete -F _envfence envfence\n";

static void print_bash_kind(const struct ef_command *const *commands, enum ef_completion completion,
                            const char *choices)
{
    static const char *const kinds[] = {
        [EF_COMPLETE_NOTHING] = "nothing", [EF_COMPLETE_FILE] = "file",
        [EF_COMPLETE_POLICY] = "policy",   [EF_COMPLETE_CGROUP] = "cgroup",
        [EF_COMPLETE_PID] = "pid",         [EF_COMPLETE_COMMAND] = "command",
        [EF_COMPLETE_CHOICES] = "words:",  [EF_COMPLETE_OWN_COMMAND] = "words:",
    };
    _Static_assert(EF_COUNT(kinds) == EF_COMPLETE_COUNT, "each kind has a name");

    printf("'%s%s", kinds[choices ? EF_COMPLETE_CHOICES : completion], choices ? choices : "");
    for (size_t i = 0; completion == EF_COMPLETE_OWN_COMMAND && commands[i]; i++)
        printf("%s%s", i > 0 ? " " : "", commands[i]->name);
    putchar('\'');
}

static void print_bash_command(const struct ef_command *const *commands,
                               const struct ef_command *command)
{
    size_t count = ef_command_option_count(command);

    printf("    %s)\n        options='", command->name);
    for (size_t i = 0; i < count; i++)
        printf("--%s ", command->options[i].name);
    printf("--help'\n");
    for (size_t i = 0; i < count; i++) {
        const struct ef_option *option = &command->options[i];

        if (!option->argument)
            continue;
        printf("        values[--%s]=", option->name);
        print_bash_kind(commands, option->completion, ef_option_choices(option));
        if (option->letter)
            printf(" values[-%c]=${values[--%s]}", option->letter, option->name);
        putchar('\n');
    }
    printf("        operands=");
    print_bash_kind(commands, command->wraps_program ? EF_COMPLETE_COMMAND : command->completion,
                    command->choices);
    puts(" ;;");
}

static void print_bash(const struct ef_command *const *commands)
{
    puts("# Completions for envfence, from `envfence completions bash`.\n\n"
         "_envfence_describe() {\n"
         "    case $1 in");
    for (const struct ef_command *const *command = commands; *command; command++)
        print_bash_command(commands, *command);
    puts("    *) return 1 ;;\n"
         "    esac\n"
         "}\n");
    fputs(bash_engine, stdout);
}

static void print_zsh_action(enum ef_completion completion, const char *choices)
{
    static const char *const actions[] = {
        [EF_COMPLETE_NOTHING] = " ",
        [EF_COMPLETE_FILE] = "_files",
        [EF_COMPLETE_POLICY] = "_envfence_policies",
        [EF_COMPLETE_CGROUP] = "_directories",
        [EF_COMPLETE_PID] = "_pids",
        [EF_COMPLETE_COMMAND] = "_command_names -e",
        [EF_COMPLETE_CHOICES] = " ",
        [EF_COMPLETE_OWN_COMMAND] = "_envfence_commands",
    };
    _Static_assert(EF_COUNT(actions) == EF_COMPLETE_COUNT, "each kind has an action");

    if (choices)
        printf("(%s)", choices);
    else
        fputs(actions[completion], stdout);
}

static void print_zsh_option(const struct ef_option *option, bool by_letter)
{
    printf(" \\\n            '");
    if (option->repeats)
        putchar('*');
    else if (option->letter)
        printf("(-%c --%s)", option->letter, option->name);
    if (by_letter)
        printf("-%c%s[", option->letter, option->argument ? "+" : "");
    else
        printf("--%s%s[", option->name, option->argument ? "=" : "");
    print_quoted(option->help, "[]:\\");
    putchar(']');
    if (option->argument) {
        putchar(':');
        print_quoted(option->argument, ":\\");
        putchar(':');
        print_zsh_action(option->completion, ef_option_choices(option));
    }
    putchar('\'');
}

static void print_zsh_command(const struct ef_command *command)
{
    printf("    %s)\n        _arguments -S '(- *)--help[show the help]'", command->name);
    for (size_t i = 0; i < ef_command_option_count(command); i++) {
        print_zsh_option(&command->options[i], false);
        if (command->options[i].letter)
            print_zsh_option(&command->options[i], true);
    }
    if (command->wraps_program) {
        printf(" \\\n            '(-)1:command:_command_names -e' '*::argument:_normal'");
    } else if (command->max_operands > 0) {
        printf(" \\\n            '1:argument:");
        print_zsh_action(command->completion, command->choices);
        printf("'%s", command->max_operands > 1 ? " '*:argument:()'" : "");
    }
    puts(" ;;");
}

static void print_zsh(const struct ef_command *const *commands)
{
    puts("#compdef envfence\n"
         "# Completions for envfence, from `envfence completions zsh`.\n\n"
         "_envfence_policies() {\n"
         "    local -a names=(${(f)\"$(envfence presets --names 2>/dev/null)\"})\n"
         "    _alternative 'names:name:compadd -a names' \\\n"
         "        'files:file:_files -g \"*.(policy|efc)\"'\n"
         "}\n\n"
         "_envfence_commands() {\n"
         "    local -a described=(");
    for (const struct ef_command *const *command = commands; *command; command++) {
        printf("        '%s:", (*command)->name);
        print_quoted((*command)->summary, "");
        puts("'");
    }
    puts("    )\n"
         "    _describe command described\n"
         "}\n\n"
         "_envfence() {\n"
         "    if ((CURRENT == 2)); then\n"
         "        _arguments '--help[show the help]' '--version[show the version]' \\\n"
         "            '1:command:_envfence_commands'\n"
         "        return\n"
         "    fi\n"
         "    shift words\n"
         "    ((CURRENT--))\n"
         "    case $words[1] in");
    for (const struct ef_command *const *command = commands; *command; command++)
        print_zsh_command(*command);
    puts("    esac\n"
         "}\n\n"
         "if [[ $funcstack[1] == _envfence ]]; then\n"
         "    _envfence \"$@\"\n"
         "else\n"
         "    compdef _envfence envfence\n"
         "fi");
}

static void print_fish_offer(enum ef_completion completion, const char *choices)
{
    static const char *const offers[] = {
        [EF_COMPLETE_NOTHING] = "",
        [EF_COMPLETE_FILE] = " -F",
        [EF_COMPLETE_POLICY] = " -a '(__envfence_policies)'",
        [EF_COMPLETE_CGROUP] = " -a '(__fish_complete_directories)'",
        [EF_COMPLETE_PID] = " -a '(__fish_complete_pids)'",
        [EF_COMPLETE_COMMAND] = " -a '(__fish_complete_command)'",
        [EF_COMPLETE_CHOICES] = "",
        [EF_COMPLETE_OWN_COMMAND] = " -a '(__envfence_commands)'",
    };
    _Static_assert(EF_COUNT(offers) == EF_COMPLETE_COUNT, "each kind has an offer");

    if (choices)
        printf(" -a '%s'", choices);
    else
        fputs(offers[completion], stdout);
}

static void print_fish_option(const struct ef_command *command, const struct ef_option *option)
{
    printf("complete -c envfence -n '__envfence_runs %s' -l %s", command->name, option->name);
    if (option->letter)
        printf(" -s %c", option->letter);
    if (option->argument) {
        fputs(option->completion == EF_COMPLETE_FILE ? " -r" : " -x", stdout);
        print_fish_offer(option->completion, ef_option_choices(option));
    }
    printf(" -d '");
    print_quoted(option->help, "\\");
    puts("'");
}

static void print_fish_operands(const struct ef_command *command)
{
    printf("complete -c envfence -n '__envfence_runs %s'", command->name);
    if (!command->wraps_program) {
        print_fish_offer(command->completion, command->choices);
        putchar('\n');
        return;
    }
    /* Fish must know which options take a value to find where the wrapped command starts. */
    printf(" -a '(__fish_complete_subcommand --fcs-skip=2");
    for (size_t i = 0; i < ef_command_option_count(command); i++) {
        if (command->options[i].argument)
            printf(" --%s", command->options[i].name);
        if (command->options[i].argument && command->options[i].letter)
            printf(" -%c", command->options[i].letter);
    }
    puts(")'");
}

static void print_fish(const struct ef_command *const *commands)
{
    puts("# Completions for envfence, from `envfence completions fish`.\n\n"
         "function __envfence_runs\n"
         "    set -l words (commandline -opc)\n"
         "    test \"$words[2]\" = \"$argv[1]\"\n"
         "end\n\n"
         "function __envfence_policies\n"
         "    envfence presets --names 2>/dev/null\n"
         "    __fish_complete_path (commandline -ct | string replace -r -- '^--[a-z]+=' '') |\n"
         "        string match -r '^[^\\t]*(?:\\.policy|\\.efc|/)(?:\\t.*)?$'\n"
         "end\n\n"
         "function __envfence_commands");
    for (const struct ef_command *const *command = commands; *command; command++) {
        printf("    printf '%%s\\t%%s\\n' %s '", (*command)->name);
        print_quoted((*command)->summary, "\\");
        puts("'");
    }
    puts("end\n\n"
         "complete -c envfence -f -l help -d 'show the help'\n"
         "complete -c envfence -f\n"
         "complete -c envfence -n __envfence_runs -l version -d 'show the version'\n"
         "complete -c envfence -n __envfence_runs -a '(__envfence_commands)'");
    for (const struct ef_command *const *command = commands; *command; command++) {
        for (size_t i = 0; i < ef_command_option_count(*command); i++)
            print_fish_option(*command, &(*command)->options[i]);
        if ((*command)->max_operands > 0)
            print_fish_operands(*command);
    }
}

static int run_completions(const struct ef_call *call)
{
    const char *shell = call->operands[0];

    if (strcmp(shell, "bash") == 0)
        print_bash(call->commands);
    else if (strcmp(shell, "zsh") == 0)
        print_zsh(call->commands);
    else if (strcmp(shell, "fish") == 0)
        print_fish(call->commands);
    else
        return ef_call_reject(call, "there are completions for bash, zsh and fish");
    return EF_EXIT_OK;
}

const struct ef_command ef_command_completions = {
    .name = "completions",
    .usage = "bash|zsh|fish",
    .summary = "Print the completion script for a shell",
    .description = "To use it in the running shell:\n\n"
                   "  source <(envfence completions bash)\n"
                   "  source <(envfence completions zsh)      # after compinit\n"
                   "  envfence completions fish | source",
    .min_operands = 1,
    .max_operands = 1,
    .completion = EF_COMPLETE_CHOICES,
    .choices = "bash zsh fish",
    .run = run_completions,
};

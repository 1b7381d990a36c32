#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/enable/enabled.h"
#include "cli/enable/shims.h"
#include "cli/enable/startup.h"
#include "cli/framework/command.h"
#include "host/query.h"
#include "policy/resolve/lend_clients.h"

/* Prints each start-up file that lacks the line, and appends it. */
static void show_changes(struct ef_strings *lacking)
{
    EF_AUTO(ef_strings_clear) struct ef_strings files = {0};
    const char *shown_line = NULL;

    ef_startup_list(&files);
    for (size_t i = 0; i < files.count; i++) {
        EF_FREE char *path = ef_escape_text(files.items[i]);
        const char *line = ef_startup_line(files.items[i]);

        if (ef_startup_has_line(files.items[i]))
            continue;
        if (line != shown_line)
            printf("%sThis line:\n\n    %s\n\nwill go at the end of:\n\n", shown_line ? "\n" : "",
                   line);
        printf("    %s\n", path);
        shown_line = line;
        ef_strings_add(lacking, files.items[i]);
    }
    if (shown_line)
        putchar('\n');
}

static int enable(const char *command, bool agreed, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings lacking = {0};
    EF_FREE char *home = ef_path_at_home("");

    if (!home)
        return ef_fail(error, -EINVAL, "HOME is not set");
    ef_shims_leave_path();
    ef_command_look_up(command, EF_SUBJECT_CALLER, &found);
    if (found.count == 0)
        return ef_fail(error, -ENOENT, "there is no %s on PATH; install it first", command);
    show_changes(&lacking);

    int result = lacking.count > 0 && !agreed ? ef_consent_ask(error) : 0;

    return result < 0 ? result : ef_enabled_add(command, &lacking, error);
}

static int run_enable(const struct ef_call *call)
{
    const char *command = call->operands[0];
    struct ef_error error;

    if (!ef_enabled_is_name(command))
        return ef_call_reject(call, "NAME is the name of a command on PATH, such as claude");
    if (enable(command, ef_call_has(call, "yes"), &error) < 0) {
        fflush(stdout);
        ef_say("%s", error.text);
        return EF_EXIT_FAILED;
    }
    printf("In each new shell, and in editors once you have logged in again, %s now starts in a "
           "fence.\n"
           "`envfence edit %s` changes its policy, and `envfence disable %s` undoes this.\n",
           command, command, command);
    if (!ef_query_is_live())
        ef_say("warning: %s will not start until the daemon runs; see `envfence doctor`", command);
    return EF_EXIT_OK;
}

const struct ef_command ef_command_enable = {
    .name = "enable",
    .usage = "NAME [--yes]",
    .summary = "Have a command always start in a fence",
    .description = "From then on NAME acts as 'envfence run NAME' in bash, zsh and fish, and for "
                   "an editor that finds it on PATH. It puts a small script in ~/" EF_SHIMS_FOLDER
                   ", and leaves the program itself alone. The first time, it shows the line that "
                   "it would add to your start-up files, and asks.",
    .options =
        (const struct ef_option[]){
            {.name = "yes", .letter = 'y', .help = "do not ask"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .completion = EF_COMPLETE_COMMAND,
    .run = run_enable,
};

static int run_disable(const struct ef_call *call)
{
    const char *command = call->operands[0];
    EF_FREE char *home = ef_path_at_home("");
    struct ef_error error = {"HOME is not set"};

    if (!ef_enabled_is_name(command))
        return ef_call_reject(call, "NAME is the name of a command, such as claude");
    if (!home || ef_enabled_remove(command, &error) < 0)
        return ef_command_fail(&error, EF_EXIT_FAILED);
    printf("%s now starts without a fence.\n", command);
    return EF_EXIT_OK;
}

const struct ef_command ef_command_disable = {
    .name = "disable",
    .usage = "NAME",
    .summary = "Undo 'enable'",
    .description = "With the last enabled command, the line in your start-up files goes too. A "
                   "policy of your own stays.",
    .min_operands = 1,
    .max_operands = 1,
    .completion = EF_COMPLETE_COMMAND,
    .run = run_disable,
};

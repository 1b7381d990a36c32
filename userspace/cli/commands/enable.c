#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/enable/enabled.h"
#include "cli/enable/preview.h"
#include "cli/enable/shell_check.h"
#include "cli/enable/shims.h"
#include "cli/enable/startup_line.h"
#include "cli/framework/command.h"
#include "host/query.h"
#include "policy/resolve/lend_clients.h"

/* Returns whether any start-up file will change. */
static bool show_changes(const struct ef_startup *startup)
{
    const char *shown_line = NULL;

    for (const struct ef_startup_file *file = startup->files;
         file < startup->files + startup->count; file++) {
        EF_FREE char *path = ef_escape_text(file->path);
        const char *line = ef_startup_line(file->path);

        if (!ef_enabled_would_change(file))
            continue;
        if (line != shown_line)
            printf(
                "%sThis line:\n\n    %s\n\nwill go at the end of these files, and also at the top "
                "of one that may end early:\n\n",
                shown_line ? "\n" : "", line);
        printf("    %s\n", path);
        shown_line = line;
    }
    if (shown_line)
        putchar('\n');
    return shown_line;
}

static void show_obstacles(const struct ef_startup *startup)
{
    for (const struct ef_startup_file *file = startup->files;
         file < startup->files + startup->count; file++) {
        EF_FREE char *path = ef_escape_text(file->path);

        if (file->obstacle && !ef_startup_line_is_in(file->text))
            printf("%s %s, so it will stay as it is.\n", path, file->obstacle);
    }
}

static int give_up(struct ef_changes *changes, const char *sequel)
{
    if (ef_changes_undo(changes))
        ef_say("nothing was changed%s", sequel);
    return EF_EXIT_FAILED;
}

/* Cursor's installer makes two links to one program, and its manual uses the other. */
static void warn_of_other_names(const char *command, const char *path)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings enabled = {0};
    EF_FREE char *folder = ef_copy(path, (size_t)(basename(path) - path));
    const char *usual = ef_shims_usual_name(command);

    ef_enabled_list(&enabled);
    ef_folder_list(AT_FDCWD, folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];

        if (ef_enabled_is_name(name) && !ef_strings_have(&enabled, name) &&
            strcmp(ef_shims_usual_name(name), usual) == 0)
            ef_say("warning: `%s` starts the same agent without a fence; run `envfence enable %s` "
                   "too",
                   name, name);
    }
}

static int change_and_check(const char *command, const struct ef_startup *startup)
{
    EF_AUTO(ef_changes_end) struct ef_changes changes = ef_changes_begin();
    EF_AUTO(ef_strings_clear) struct ef_strings fenced = {0};
    struct ef_error error;

    if (ef_enabled_add(command, startup, &changes, &error) < 0) {
        ef_say("%s", error.text);
        return give_up(&changes, "");
    }
    if (!ef_shell_check(startup, command, &fenced))
        return give_up(&changes, ef_changes_are_interrupted()
                                     ? ""
                                     : "; run `envfence enable` again when that is done");

    EF_FREE char *shells = ef_strings_join(&fenced, ", ");

    if (fenced.count > 0)
        printf("Checked: the name %s leads to envfence in a new %s.\n", command, shells);
    printf("%s is enabled for each new shell, and for editors once you have logged in again.\n"
           "`envfence disable %s` undoes this.\n",
           command, command);
    fflush(stdout);
    return EF_EXIT_OK;
}

static int run_enable(const struct ef_call *call)
{
    const char *command = call->operands[0];
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};
    EF_FREE char *home = ef_path_at_home("");
    struct ef_error error = {"HOME is not set"};

    if (!ef_enabled_is_name(command))
        return ef_call_reject(call, "NAME is the name of a command on PATH, such as claude");
    if (!home)
        return ef_command_fail(&error, EF_EXIT_FAILED);
    ef_shims_leave_path();
    ef_command_look_up(command, EF_SUBJECT_CALLER, &found);
    if (found.count == 0) {
        ef_say("there is no %s on PATH; install it first", command);
        return EF_EXIT_FAILED;
    }
    if (ef_preview_print(ef_shims_usual_name(command)) < 0)
        return EF_EXIT_USAGE;

    EF_AUTO(ef_startup_clear) struct ef_startup startup = ef_startup_read();
    bool asks = show_changes(&startup) && !ef_call_has(call, "yes");

    show_obstacles(&startup);
    printf("envfence will then try `%s " EF_SHIMS_QUESTION
           "` in your shells, and take all back if\n"
           "one of them would start it without a fence.\n",
           command);
    fflush(stdout);
    if (asks && ef_consent_ask(&error) < 0)
        return ef_command_fail(&error, EF_EXIT_FAILED);
    if (change_and_check(command, &startup) != EF_EXIT_OK)
        return EF_EXIT_FAILED;
    warn_of_other_names(command, found.items[0]);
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
                   ", and leaves the program itself alone.\n\n"
                   "It first says which secrets it found, what tools will get, and what will need "
                   "an 'envfence allow'. It asks before it adds a line to your start-up files, and "
                   "then tries the name in new shells. If one of them would start NAME without a "
                   "fence, it takes every change back and says what to add.",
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
    if (!home)
        return ef_command_fail(&error, EF_EXIT_FAILED);

    EF_AUTO(ef_changes_end) struct ef_changes changes = ef_changes_begin();

    if (ef_enabled_remove(command, &changes, &error) < 0) {
        ef_say("%s", error.text);
        return give_up(&changes, "");
    }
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

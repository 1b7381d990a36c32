#include "cli/enable/shell_check.h"

#include "base/error.h"
#include "base/escape.h"
#include "cli/enable/changes.h"
#include "cli/enable/new_shell.h"
#include "cli/enable/startup_line.h"

struct trial {
    const char *shell;
    const char *options;
    const char *title; /* follows "in" */
};

static const struct trial trials[] = {
    {"bash", "-ic", "a new bash"},
    {"bash", "-lic", "a new login bash"},
    {"zsh", "-ic", "a new zsh"},
    {"zsh", "-lic", "a new login zsh"},
    {"fish", "-ic", "a new fish"},
    {"fish", "-lic", "a new login fish"},
    {"sh", "-lc", "a desktop's log-in, which editors start from"},
};

static bool is_read_by(const struct ef_startup_file *file, const struct trial *trial)
{
    return strcmp(file->shell, trial->shell) == 0 ||
           (strcmp(file->shell, "sh") == 0 && strcmp(trial->shell, "bash") == 0 &&
            strchr(trial->options, 'l'));
}

/* Says what to add to each of the shell's files that `enable` could not change. */
static bool tell_obstacles(const struct ef_startup *startup, const struct trial *trial)
{
    bool has_told = false;

    for (size_t i = 0; i < startup->count; i++) {
        const struct ef_startup_file *file = &startup->files[i];
        EF_FREE char *shown = ef_escape_text(file->path);

        if (!is_read_by(file, trial) || !file->obstacle || ef_startup_line_is_in(file->text))
            continue;
        ef_say("%s %s. Add this line at its end, or in whatever makes that file:\n\n    %s\n",
               shown, file->obstacle, ef_startup_line(file->path));
        has_told = true;
    }
    return has_told;
}

static bool tell_definitions(const struct ef_startup *startup, const struct trial *trial,
                             const char *command)
{
    bool has_told = false;

    for (size_t i = 0; i < startup->count; i++) {
        EF_FREE char *shown = ef_escape_text(startup->files[i].path);
        unsigned line = ef_startup_find_definition(startup->files[i].text, command);

        if (!is_read_by(&startup->files[i], trial) || line == 0)
            continue;
        ef_say("%s:%u defines %s. Remove that, or have it run `command %s` in place of a path",
               shown, line, command, command);
        has_told = true;
    }
    return has_told;
}

/* Returns false if the answer is a reason to give up. */
static bool judge(const struct ef_startup *startup, const struct trial *trial, const char *command,
                  enum ef_shell_answer answer)
{
    if (answer == EF_SHELL_FENCED)
        return true;
    if (answer == EF_SHELL_UNFENCED)
        ef_say("%s would start without a fence in %s", command, trial->title);
    if (tell_obstacles(startup, trial))
        return false;
    /* A file that starts tmux or another shell does this, and has the line before that. */
    if (answer == EF_SHELL_SILENT) {
        ef_say("warning: could not check %s: `%s %s` ended or hung before it ran a command. Run "
               "`envfence doctor` in a new terminal",
               trial->title, trial->shell, trial->options);
        return true;
    }
    if (!tell_definitions(startup, trial, command))
        ef_say("look for an alias or a function named %s in its start-up files, and have this "
               "line run after whatever sets PATH there:\n\n    %s\n",
               command, ef_startup_line(strcmp(trial->shell, "fish") == 0 ? "config.fish" : ""));
    return false;
}

bool ef_shell_check(const struct ef_startup *startup, const char *command,
                    struct ef_strings *fenced)
{
    const char *given_up = ""; /* one complaint for a shell is enough */
    bool passed = true;

    for (const struct trial *trial = trials; trial < trials + EF_COUNT(trials); trial++) {
        EF_FREE char *program = ef_new_shell_find(trial->shell);
        bool is_last =
            trial + 1 == trials + EF_COUNT(trials) || strcmp(trial[1].shell, trial->shell) != 0;

        if (!program || strcmp(trial->shell, given_up) == 0 ||
            !ef_startup_is_in_use(startup, trial->shell))
            continue;

        enum ef_shell_answer answer = ef_new_shell_try(program, trial->options, command);

        if (ef_changes_are_interrupted())
            return false;
        passed &= judge(startup, trial, command, answer);
        if (answer != EF_SHELL_FENCED)
            given_up = trial->shell;
        else if (is_last)
            ef_strings_add(fenced, trial->shell);
    }
    return passed;
}

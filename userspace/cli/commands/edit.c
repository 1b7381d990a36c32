#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "advice/agents.h"
#include "base/descriptor.h"
#include "base/escape.h"
#include "base/file.h"
#include "cli/framework/command.h"
#include "policy/load/source.h"

static char *first_text(const char *name)
{
    EF_AUTO(ef_strings_clear) struct ef_strings presets = {0};
    EF_FREE char *shown = ef_escape_text(name);

    ef_presets_for_command(name, &presets);

    EF_FREE char *includes = ef_strings_join(&presets, " ");

    return ef_format(
        "# The policy of `envfence run %s`. `man envfence.policy` has every kind of line.\n"
        "include %s\n\n"
        "# allow MY_SETTING        # every tool gets this variable\n"
        "# grant MY_PROVIDER_KEY   # the command gets it, and its tools do not\n"
        "# lend  GH_TOKEN to gh    # only that program gets it\n"
        "# show  .env              # every tool can open this file\n"
        "# hide  ~/notes           # none can\n",
        shown, includes);
}

/* `draft` is a template for mkstemps, with `suffix` bytes after its X's. */
static int make_draft(const char *path, const char *name, char *draft, int suffix)
{
    EF_AUTO(ef_strings_clear) struct ef_strings made = {0};
    EF_FREE char *text = NULL;
    size_t size = 0;
    int result = ef_file_read(AT_FDCWD, path, EF_POLICY_FILE_MAX, &text, &size);

    if (result == -ENOENT) {
        text = first_text(name);
        size = strlen(text);
        result = ef_folder_make_above(path, 0700, &made);
    }
    if (result < 0)
        return result;

    EF_CLOSE int fd = mkostemps(draft, suffix, O_CLOEXEC);

    return fd < 0 ? -errno : ef_fd_write(fd, text, size);
}

/* As for git, the variable is a shell command, which may have arguments. */
static bool run_editor(const char *file)
{
    static const char script[] =
        "eval \"${VISUAL:-${EDITOR:-$(command -v editor || echo vi)}}\" '\"$0\"'";
    int status = -1;
    pid_t child = fork();

    if (child == 0) {
        execl("/bin/sh", "sh", "-c", script, file, NULL);
        _exit(EF_EXIT_NOT_FOUND);
    }

    /* Ignore SIGINT while the editor runs, so that Ctrl-C reaches only the editor. */
    sighandler_t before = signal(SIGINT, SIG_IGN);

    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    signal(SIGINT, before);
    return status == 0;
}

static bool compiles(char *path, const char *draft)
{
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    const struct ef_load load = {.policies = &(struct ef_strings){&path, 1},
                                 .edited = path,
                                 .draft = draft,
                                 .subject = EF_SUBJECT_CALLER,
                                 .resolve_programs = true,
                                 .warn = true,
                                 .diagnostics = stderr};

    return ef_image_load(&load, &image) == 0;
}

static bool wants_to_edit_again(void)
{
    char answer[16] = "";

    if (!isatty(STDIN_FILENO))
        return false;
    fputs("Edit it again? [Y/n] ", stderr);
    return fgets(answer, sizeof(answer), stdin) && !strchr("nN", answer[0]);
}

/* Writes to the real path, so that a policy that is a dotfile manager's symlink stays a link. */
static int save(const char *path, const char *draft)
{
    EF_FREE char *real = realpath(path, NULL);
    EF_FREE char *text = NULL;
    struct stat file = {.st_mode = 0600};
    size_t size = 0;
    int result = ef_file_read(AT_FDCWD, draft, EF_POLICY_FILE_MAX, &text, &size);

    stat(path, &file);
    if (result == 0)
        result = ef_file_replace(real ? real : path, file.st_mode & 0777, text, size);
    if (result == 0)
        unlink(draft);
    return result;
}

static int edit(char *path, const char *draft, const char *name)
{
    EF_FREE char *shown = ef_escape_text(path);
    EF_FREE char *kept = ef_escape_text(draft);
    bool edited = run_editor(draft);

    while (edited && !compiles(path, draft)) {
        if (!wants_to_edit_again()) {
            ef_say("%s is unchanged; your text is in %s", shown, kept);
            return EF_EXIT_USAGE;
        }
        edited = run_editor(draft);
    }
    if (!edited) {
        ef_say("the editor failed, so %s is unchanged; your text is in %s", shown, kept);
        return EF_EXIT_FAILED;
    }

    int result = save(path, draft);

    if (result < 0) {
        ef_say("cannot write %s: %s; your text is in %s", shown, strerror(-result), kept);
        return EF_EXIT_FAILED;
    }
    printf("Saved %s. The next `envfence run %s` uses it.\n", shown, name);
    return EF_EXIT_OK;
}

static int run_edit(const struct ef_call *call)
{
    const char *name = call->operands[0];

    if (!*name || *name == '.' || ef_policy_is_path(name))
        return ef_call_reject(call, "NAME is a command's name, such as claude, and no file");

    EF_FREE char *path = ef_policy_users_path(name);
    EF_FREE char *hidden = ef_format(".%s.XXXXXX", name);
    EF_FREE char *draft = ef_policy_users_path(hidden);
    EF_FREE char *shown = ef_escape_text(name);

    if (!path) {
        ef_say("HOME is not set, so there is no folder for your policies");
        return EF_EXIT_FAILED;
    }

    int result = make_draft(path, name, draft, (int)strlen(".policy"));

    if (result < 0) {
        ef_say("cannot edit ~/" EF_USERS_POLICY_FOLDER "/%s.policy: %s%s", shown, strerror(-result),
               result == -EACCES ? "; a sealed fence hides that folder" : "");
        return EF_EXIT_FAILED;
    }
    return edit(path, draft, shown);
}

const struct ef_command ef_command_edit = {
    .name = "edit",
    .usage = "NAME",
    .summary = "Edit your own policy for a command",
    .description = "Opens ~/" EF_USERS_POLICY_FOLDER
                   "/NAME.policy in $VISUAL or $EDITOR, and saves it only when it compiles. A new "
                   "one starts from what 'envfence run NAME' uses now.",
    .min_operands = 1,
    .max_operands = 1,
    .completion = EF_COMPLETE_COMMAND,
    .run = run_edit,
};

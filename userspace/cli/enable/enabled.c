#include "cli/enable/enabled.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/enable/shims.h"
#include "cli/enable/startup_line.h"

#define LIST_SIZE_MAX (1U << 20)
#define SHEBANG_MAX 127

#define CHANGED EF_SHIMS_HOME "/changed"
#define MADE EF_SHIMS_HOME "/made"
#define START_SH EF_SHIMS_HOME "/start.sh"
#define START_FISH EF_SHIMS_HOME "/start.fish"

bool ef_enabled_is_name(const char *name)
{
    return name[0] && !strchr("-.", name[0]) &&
           strncmp(name, "envfence", strlen("envfence")) != 0 &&
           !name[strspn(name,
                        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.+-")];
}

void ef_enabled_list(struct ef_strings *commands)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    EF_FREE char *folder = ef_path_at_home(EF_SHIMS_FOLDER);

    if (folder)
        ef_folder_list(AT_FDCWD, folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        if (ef_enabled_is_name(names.items[i]))
            ef_strings_add(commands, names.items[i]);
    }
}

static int fail_at(const char *path, int result, struct ef_error *error)
{
    EF_FREE char *shown = ef_escape_text(path);

    return result < 0 ? ef_fail(error, result, "cannot change %s: %m", shown) : 0;
}

static int write_text(const char *relative, mode_t mode, const char *text,
                      struct ef_changes *changes, struct ef_error *error)
{
    EF_FREE char *path = ef_path_at_home(relative);

    return fail_at(path, ef_changes_replace(changes, path, mode, text), error);
}

static void remove_at_home(const char *relative)
{
    EF_FREE char *path = ef_path_at_home(relative);

    remove(path);
}

static struct ef_strings read_list(const char *relative)
{
    EF_FREE char *path = ef_path_at_home(relative);
    EF_FREE char *text = NULL;
    struct ef_strings list = {0};

    ef_file_read(AT_FDCWD, path, LIST_SIZE_MAX, &text, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
        ef_strings_add(&list, line);
    return list;
}

static int write_list(const char *relative, const struct ef_strings *list,
                      struct ef_changes *changes, struct ef_error *error)
{
    EF_FREE char *text = ef_strings_join(list, "\n");

    return write_text(relative, 0644, text, changes, error);
}

/*
 * An installer or a version manager may put its folder before the shims later on. So each command
 * also is a function, unless the user has one of that name.
 */
static int write_starts(const struct ef_strings *commands, struct ef_changes *changes,
                        struct ef_error *error)
{
    EF_FREE char *names = ef_strings_join(commands, " ");
    EF_FREE char *for_sh =
        ef_format("# Written by `envfence enable`, and removed by `envfence disable`.\n"
                  "case $PATH in\n"
                  "\"$HOME/" EF_SHIMS_FOLDER "\":*) ;;\n"
                  "*) export PATH=\"$HOME/" EF_SHIMS_FOLDER ":$PATH\" ;;\n"
                  "esac\n"
                  "case ${BASH_VERSION-}${ZSH_VERSION-}/$- in\n"
                  "?*/*i*)\n"
                  "    for envfence_name in %s; do\n"
                  "        typeset -f \"$envfence_name\" >/dev/null ||\n"
                  "            eval \"function $envfence_name { PATH=\\$HOME/" EF_SHIMS_FOLDER
                  ":\\$PATH command $envfence_name \\\"\\$@\\\"; }\"\n"
                  "    done\n"
                  "    unset envfence_name ;;\n"
                  "esac\n",
                  names);
    EF_FREE char *for_fish = ef_format(
        "# Written by `envfence enable`, and removed by `envfence disable`.\n"
        "test \"$PATH[1]\" = ~/" EF_SHIMS_FOLDER "; or set -gx PATH ~/" EF_SHIMS_FOLDER " $PATH\n"
        "for envfence_name in %s\n"
        "    functions -q $envfence_name; or function $envfence_name -V envfence_name\n"
        "        set -lx PATH ~/" EF_SHIMS_FOLDER " $PATH\n"
        "        command $envfence_name $argv\n"
        "    end\n"
        "end\n"
        "set -e envfence_name\n",
        names);
    int result = write_text(START_SH, 0644, for_sh, changes, error);

    return result < 0 ? result : write_text(START_FISH, 0644, for_fish, changes, error);
}

static int write_shim(const char *command, struct ef_changes *changes, struct ef_error *error)
{
    EF_FREE char *self = realpath("/proc/self/exe", NULL);
    EF_FREE char *relative = ef_format(EF_SHIMS_FOLDER "/%s", command);

    if (!self || strpbrk(self, " \t\n") || strlen(self) > SHEBANG_MAX)
        return ef_fail(error, -EINVAL,
                       "a script cannot name envfence by the path that it has; install it first");

    EF_FREE char *text =
        ef_format("#!%s " EF_SHIMS_OPTION
                  "\n# Runs the next %s on PATH in a fence. `envfence disable %s` removes this.\n",
                  self, command, command);

    return write_text(relative, 0755, text, changes, error);
}

/* Returns the text that the file should have, which may be the one that it has. */
static char *text_with_line(const struct ef_startup_file *file, const struct ef_strings *changed)
{
    EF_FREE char *users = ef_startup_line_remove(file->path, file->text);

    /* A line that the user has written, or has brought from another host, is theirs to place. */
    if (file->obstacle ||
        ef_startup_line_is_in(ef_strings_have(changed, file->path) ? users : file->text))
        return ef_strdup(file->text);
    return ef_startup_line_add(file->path, users);
}

bool ef_enabled_would_change(const struct ef_startup_file *file)
{
    EF_AUTO(ef_strings_clear) struct ef_strings changed = read_list(CHANGED);
    EF_FREE char *text = text_with_line(file, &changed);

    return strcmp(text, file->text) != 0;
}

/* The lists are written first, so that `disable` can clean up after a power cut. */
static int change_startup_file(const char *path, struct ef_strings *made,
                               struct ef_strings *changed, struct ef_changes *changes,
                               struct ef_error *error)
{
    /* Read it again: it may be a link to an earlier one, or have been edited during the question.
     */
    EF_AUTO(ef_startup_file_clear) struct ef_startup_file file = ef_startup_file_read(path);
    EF_FREE char *text = text_with_line(&file, changed);

    if (strcmp(text, file.text) == 0)
        return 0;

    int result = fail_at(path, ef_changes_make_folders(changes, path, made), error);

    ef_strings_add_once(changed, path);
    if (!file.exists)
        ef_strings_add_once(made, path);
    if (result == 0)
        result = write_list(MADE, made, changes, error);
    if (result == 0)
        result = write_list(CHANGED, changed, changes, error);
    return result < 0 ? result : fail_at(path, ef_changes_edit(changes, path, text), error);
}

int ef_enabled_add(const char *command, const struct ef_startup *startup,
                   struct ef_changes *changes, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings made = read_list(MADE);
    EF_AUTO(ef_strings_clear) struct ef_strings changed = read_list(CHANGED);
    EF_AUTO(ef_strings_clear) struct ef_strings commands = {0};
    EF_FREE char *folder = ef_path_at_home(EF_SHIMS_FOLDER "/");
    int result = fail_at(folder, ef_changes_make_folders(changes, folder, &made), error);

    if (result == 0)
        result = write_list(MADE, &made, changes, error);
    if (result == 0)
        result = write_shim(command, changes, error);
    ef_enabled_list(&commands);
    if (result == 0)
        result = write_starts(&commands, changes, error);
    for (size_t i = 0; result == 0 && i < startup->count; i++)
        result = change_startup_file(startup->files[i].path, &made, &changed, changes, error);
    return result;
}

static int remove_line(const char *path, struct ef_changes *changes, struct ef_error *error)
{
    EF_AUTO(ef_startup_file_clear) struct ef_startup_file file = ef_startup_file_read(path);
    EF_FREE char *text = ef_startup_line_remove(path, file.text);
    EF_FREE char *shown = ef_escape_text(path);

    if (strcmp(text, file.text) == 0)
        return 0;
    if (!file.obstacle)
        return fail_at(path, ef_changes_edit(changes, path, text), error);
    ef_say("%s %s, so envfence's line stays in it. The line does nothing now", shown,
           file.obstacle);
    return 0;
}

static bool is_younger(const struct statx_timestamp *one, const struct statx_timestamp *other)
{
    return one->tv_sec != other->tv_sec ? one->tv_sec > other->tv_sec
                                        : one->tv_nsec > other->tv_nsec;
}

/*
 * Only if it is empty: anything in it now is the user's. So is a link. Release 0.1.0 listed a
 * dangling link when it made the link's target, which is then no older than the link.
 */
static void remove_made(const char *path)
{
    EF_FREE char *real = realpath(path, NULL);
    struct statx name;
    struct statx file;

    if (rmdir(path) == 0 || !real ||
        statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &name) < 0 ||
        statx(AT_FDCWD, real, 0, STATX_BASIC_STATS | STATX_BTIME, &file) < 0 ||
        !S_ISREG(file.stx_mode) || file.stx_size > 0)
        return;
    if (!S_ISLNK(name.stx_mode) ||
        ((file.stx_mask & STATX_BTIME) && !is_younger(&name.stx_mtime, &file.stx_btime)))
        unlink(real);
}

static void remove_rest(void)
{
    static const char *const own[] = {START_SH, START_FISH,      CHANGED,
                                      MADE,     EF_SHIMS_FOLDER, EF_SHIMS_HOME};
    EF_AUTO(ef_strings_clear) struct ef_strings made = read_list(MADE);

    for (size_t i = 0; i < EF_COUNT(own); i++)
        remove_at_home(own[i]);
    for (size_t i = made.count; i-- > 0;)
        remove_made(made.items[i]);
}

/* The shim goes last, since that cannot be taken back. */
int ef_enabled_remove(const char *command, struct ef_changes *changes, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings commands = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings others = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings changed = read_list(CHANGED);
    EF_FREE char *relative = ef_format(EF_SHIMS_FOLDER "/%s", command);
    EF_FREE char *shim = ef_path_at_home(relative);

    ef_enabled_list(&commands);
    if (!ef_strings_have(&commands, command))
        return ef_fail(error, -ENOENT, "%s is not enabled", command);
    for (size_t i = 0; i < commands.count; i++) {
        if (strcmp(commands.items[i], command) != 0)
            ef_strings_add(&others, commands.items[i]);
    }

    int result = others.count > 0 ? write_starts(&others, changes, error) : 0;

    for (size_t i = 0; result == 0 && others.count == 0 && i < changed.count; i++)
        result = remove_line(changed.items[i], changes, error);
    if (result == 0 && unlink(shim) < 0)
        result = fail_at(shim, -errno, error);
    if (result == 0 && others.count == 0)
        remove_rest();
    return result;
}

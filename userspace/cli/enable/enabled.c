#include "cli/enable/enabled.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/enable/shims.h"
#include "cli/enable/startup.h"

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

static int write_text(const char *relative, mode_t mode, const char *text, struct ef_error *error)
{
    EF_FREE char *path = ef_path_at_home(relative);

    return fail_at(path, ef_file_replace(path, mode, text, strlen(text)), error);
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

static int write_list(const char *relative, const struct ef_strings *list, struct ef_error *error)
{
    EF_FREE char *text = ef_strings_join(list, "\n");

    return write_text(relative, 0644, text, error);
}

/*
 * An installer or a version manager may put its folder before the shims later on. So each command
 * also is a function, unless the user has one of that name.
 */
static int write_starts(const struct ef_strings *commands, struct ef_error *error)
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
    int result = write_text(START_SH, 0644, for_sh, error);

    return result < 0 ? result : write_text(START_FISH, 0644, for_fish, error);
}

static int write_shim(const char *command, struct ef_error *error)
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

    return write_text(relative, 0755, text, error);
}

static int change_startup_files(const struct ef_strings *files, struct ef_strings *made,
                                struct ef_strings *changed, struct ef_error *error)
{
    int failure = 0;

    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->items[i];
        bool is_new = access(path, F_OK) < 0;
        int result = ef_folder_make_above(path, 0755, made);

        /* Check again, since two start-up files may be links to one. */
        if (result == 0 && !ef_startup_has_line(path))
            result = ef_startup_add_line(path);
        if (result == 0)
            ef_strings_add_once(changed, path);
        else
            failure = fail_at(path, result, error);
        if (result == 0 && is_new)
            ef_strings_add_once(made, path);
    }
    return failure;
}

int ef_enabled_add(const char *command, const struct ef_strings *startup_files,
                   struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings made = read_list(MADE);
    EF_AUTO(ef_strings_clear) struct ef_strings changed = read_list(CHANGED);
    EF_AUTO(ef_strings_clear) struct ef_strings commands = {0};
    EF_FREE char *folder = ef_path_at_home(EF_SHIMS_FOLDER "/");
    int result = fail_at(folder, ef_folder_make_above(folder, 0755, &made), error);

    if (result == 0)
        result = write_shim(command, error);
    ef_enabled_list(&commands);
    if (result == 0)
        result = write_starts(&commands, error);
    if (result < 0)
        return result;
    result = change_startup_files(startup_files, &made, &changed, error);
    if (write_list(MADE, &made, error) < 0 || write_list(CHANGED, &changed, error) < 0)
        return -EIO;
    return result;
}

static bool is_empty_file(const char *path)
{
    EF_FREE char *text = NULL;

    return ef_file_read(AT_FDCWD, path, 0, &text, NULL) == 0;
}

static int remove_rest(struct ef_error *error)
{
    static const char *const own[] = {START_SH, START_FISH,      CHANGED,
                                      MADE,     EF_SHIMS_FOLDER, EF_SHIMS_HOME};
    EF_AUTO(ef_strings_clear) struct ef_strings made = read_list(MADE);
    EF_AUTO(ef_strings_clear) struct ef_strings changed = read_list(CHANGED);
    int result = 0;

    ef_startup_list(&changed);
    for (size_t i = 0; i < changed.count; i++) {
        if (ef_startup_has_line(changed.items[i]) &&
            fail_at(changed.items[i], ef_startup_remove_line(changed.items[i]), error) < 0)
            result = -EIO;
    }
    for (size_t i = 0; i < EF_COUNT(own); i++)
        remove_at_home(own[i]);
    /* Remove what `enable` made only if it is empty: anything in it now is the user's. */
    for (size_t i = made.count; i-- > 0;) {
        if (rmdir(made.items[i]) < 0 && is_empty_file(made.items[i]))
            unlink(made.items[i]);
    }
    return result;
}

int ef_enabled_remove(const char *command, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings commands = {0};
    EF_FREE char *relative = ef_format(EF_SHIMS_FOLDER "/%s", command);
    EF_FREE char *shim = ef_path_at_home(relative);

    if (unlink(shim) < 0)
        return errno == ENOENT ? ef_fail(error, -ENOENT, "%s is not enabled", command)
                               : fail_at(shim, -errno, error);
    ef_enabled_list(&commands);
    return commands.count > 0 ? write_starts(&commands, error) : remove_rest(error);
}

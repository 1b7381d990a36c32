#include "policy/resolve/lend_clients.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "automaton/pattern.h"
#include "base/trust.h"
#include "policy/path_pattern.h"
#include "policy/resolve/programs.h"

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

void ef_lend_client_clear(struct ef_lend_client *client)
{
    ef_strings_clear(&client->found);
    ef_strings_clear(&client->interpreter_paths);
    ef_strings_clear(&client->write_protected);
}

/* A relative folder on PATH differs for each process, so it is left out. */
void ef_command_look_up(const char *name, enum ef_subject subject, struct ef_strings *paths)
{
    const char *search = subject == EF_SUBJECT_CALLER ? getenv("PATH") : NULL;
    EF_FREE char *folders = ef_strdup(search ? search : SYSTEM_PATH);
    char *rest = folders;
    struct stat file;

    for (const char *folder; (folder = strsep(&rest, ":"));) {
        EF_FREE char *path = ef_format("%s/%s", folder, name);

        if (folder[0] == '/' && stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
            (file.st_mode & 0111))
            ef_strings_add_once(paths, path);
    }
}

/* Write-protects the name itself, which may be a link, in the real folder that holds it. */
static void write_protect(struct ef_lend_client *client, const char *path)
{
    if (ef_path_check_trusted(path, &(struct ef_error){0}) != -EPERM)
        return;

    EF_FREE char *folder = ef_copy(path, (size_t)(basename(path) - path));
    EF_FREE char *real = realpath(folder, NULL);
    EF_FREE char *beside = ef_format("%s/%s", real ? real : folder, basename(path));
    EF_FREE char *pattern = ef_path_quote(path);
    EF_FREE char *real_pattern = ef_path_quote(beside);

    ef_strings_add_once(&client->write_protected, pattern);
    ef_strings_add_once(&client->write_protected, real_pattern);
}

static void add(struct ef_lend_client *client, struct ef_strings *list, const char *path)
{
    EF_FREE char *pattern = ef_path_quote(path);

    ef_strings_add_once(list, pattern);
    write_protect(client, path);
}

/* Returns whether the file is a script, and adds the interpreters that `env` would find for it. */
static bool add_interpreters(struct ef_lend_client *client, const char *script,
                             enum ef_subject subject)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    EF_AUTO(ef_shebang_clear) struct ef_shebang shebang = {0};

    if (!ef_shebang_read(script, &shebang))
        return false;
    if (shebang.interpreter[0] == '/')
        write_protect(client, shebang.interpreter);
    if (shebang.command && shebang.command[0] == '/')
        ef_strings_add(&paths, shebang.command);
    else if (shebang.command)
        ef_command_look_up(shebang.command, subject, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        EF_FREE char *real = realpath(paths.items[i], NULL);

        if (real)
            add(client, &client->interpreter_paths, real);
    }
    return true;
}

static void add_file(struct ef_lend_client *client, const char *path, enum ef_subject subject)
{
    EF_AUTO(ef_strings_clear) struct ef_strings aliases = {0};
    EF_FREE char *real = realpath(path, NULL);
    struct stat file;

    if (!real || stat(real, &file) < 0 || !S_ISREG(file.st_mode))
        return;
    /* Debian's psql and its like are links to a script, which executes one of these. */
    if (strcmp(real, "/usr/share/postgresql-common/pg_wrapper") == 0) {
        EF_FREE char *name = ef_path_quote(basename(path));
        EF_FREE char *pattern = ef_format("/usr/lib/postgresql/*/bin/%s", name);

        ef_strings_add_once(&client->found, pattern);
        return;
    }
    add(client, &client->found, real);
    if (!add_interpreters(client, real, subject))
        return;
    add(client, &client->interpreter_paths, real);
    ef_strings_add(&aliases, path);
    ef_command_look_up(basename(path), subject, &aliases);
    for (size_t i = 0; i < aliases.count; i++) {
        EF_FREE char *target = realpath(aliases.items[i], NULL);

        if (target && strcmp(target, real) == 0)
            add(client, &client->interpreter_paths, aliases.items[i]);
    }
}

void ef_lend_client_find(const char *program, enum ef_subject subject,
                         struct ef_lend_client *client)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    const char *wildcards = NULL;
    EF_FREE char *start = ef_pattern_prefix(program, &wildcards);

    if (strchr(program, '/') || *wildcards) {
        ef_strings_add(&client->found, program);
        ef_program_resolve(program, &client->found);
        if (*program == '/')
            ef_path_glob(program, &paths);
        /* Otherwise the fence could make one. */
        if (*start == '/' && *wildcards)
            strrchr(start, '/')[1] = '\0';
        if (!*wildcards)
            write_protect(client, start);
        else if (*start == '/' && ef_path_check_trusted(start, &(struct ef_error){0}) == -EPERM)
            ef_strings_add(&client->write_protected, program);
    } else {
        ef_command_look_up(start, subject, &paths);
    }
    for (size_t i = 0; i < paths.count; i++)
        add_file(client, paths.items[i], subject);
}

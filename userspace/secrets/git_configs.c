#include "secrets/git_configs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "automaton/pattern.h"
#include "base/file.h"
#include "policy/path_pattern.h"
#include "policy/resolve/dependencies.h"
#include "policy/resolve/shell_word.h"

#define FOLDERS_MAX 10000

static bool has_type(const char *path, mode_t type, int flags)
{
    struct stat file;

    return fstatat(AT_FDCWD, path, &file, flags) == 0 && (file.st_mode & S_IFMT) == type;
}

/*
 * The submodule `libs/ui` has its repository in `modules/libs/ui`, and its own submodules below
 * that one's `modules`. So a folder is either a repository or lies on the way to some.
 */
static void look_into(const char *folder, bool is_top, struct ef_strings *folders,
                      struct ef_set *configs)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    EF_FREE char *head = ef_format("%s/HEAD", folder);
    bool is_repository = is_top || has_type(head, S_IFREG, 0);

    ef_folder_list(AT_FDCWD, folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        EF_FREE char *path = ef_format("%s/%s", folder, names.items[i]);
        EF_FREE char *pattern = ef_path_quote(path);

        if (strncmp(names.items[i], "config", strlen("config")) == 0 && has_type(path, S_IFREG, 0))
            ef_set_add(configs, pattern);
        else if ((!is_repository || strcmp(names.items[i], "modules") == 0) &&
                 has_type(path, S_IFDIR, AT_SYMLINK_NOFOLLOW))
            ef_strings_add(folders, path);
    }
}

/* actions/checkout saves a key in a file of no known name, and gives it to ssh with -i. */
static void add_ssh_keys(const char *config, struct ef_set *patterns)
{
    EF_FREE char *text = ef_dependency_read(config);

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *option = strcasestr(line, "sshCommand") ? strstr(line, " -i ") : NULL;
        char *end = line;

        if (!option)
            continue;
        /* git has put a backslash before each of the shell's double quotes. */
        for (const char *at = option + strlen(" -i "); *at; at++) {
            if (*at == '\\' && at[1])
                *end++ = *++at;
            else if (*at != '"')
                *end++ = *at;
        }
        *end = '\0';
        ef_shell_word_read(&(struct ef_shell_text){line, ".", NULL}, patterns);
    }
}

void ef_git_configs_list(const char *folder, struct ef_strings *paths)
{
    EF_AUTO(ef_set_clear) struct ef_set read = {0};
    EF_AUTO(ef_dependencies_clear) struct ef_dependencies dependencies = {.read = &read};
    EF_AUTO(ef_strings_clear) struct ef_strings folders = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings named = {0};
    EF_AUTO(ef_set_clear) struct ef_set keys = {0};
    struct ef_set *configs = &dependencies.found[EF_CONTENT_GIT_CONFIG];

    ef_strings_add(&folders, folder);
    for (size_t i = 0; i < folders.count && i < FOLDERS_MAX; i++)
        look_into(folders.items[i], i == 0, &folders, configs);
    ef_dependencies_follow(&dependencies);
    for (size_t i = 0; i < configs->list.count; i++)
        ef_path_glob(configs->list.items[i], &named);
    for (size_t i = 0; i < named.count; i++)
        add_ssh_keys(named.items[i], &keys);
    for (size_t i = 0; i < keys.list.count; i++) {
        if (*keys.list.items[i] == '/' && ef_pattern_is_exact(keys.list.items[i]))
            ef_path_glob(keys.list.items[i], &named);
    }
    /* A tool may have written an include that names a folder, which must not start a search. */
    for (size_t i = 0; i < named.count; i++) {
        if (has_type(named.items[i], S_IFREG, 0))
            ef_strings_add(paths, named.items[i]);
    }
}

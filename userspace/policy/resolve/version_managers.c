#include "policy/resolve/version_managers.h"

#include <stdlib.h>
#include <string.h>

#include "automaton/pattern.h"
#include "base/json.h"
#include "policy/path_pattern.h"
#include "policy/resolve/lend_clients.h"
#include "policy/resolve/programs.h"

#define VOLTA_SHIM "*/volta-shim"
#define VOLTA_ENTRY "/tools/user/bins/%s.json"
#define LIKE_RBENV "/bin /libexec /plugins /*env.d /version"

/* Each list has blanks between its PATHs. One that starts with a slash lies in the manager's root.
 */
static const struct manager {
    const char *mark;    /* matches the text of a script, or else the shim's real path */
    const char *folders; /* that may have the real program */
    const char *files;
    const char *projects_files; /* below a project's folder */
} managers[] = {
    {"*asdf exec*", "/installs/*/*/bin",
     "/bin /lib /plugins $PATH/asdf ~/.asdfrc $ASDF_CONFIG_FILE ~/.tool-versions",
     "/.tool-versions"},
    {"*/mise", "/installs/*/* /installs/*/*/bin /installs/*/*/node_modules/.bin",
     "/plugins ~/.config/mise/* $MISE_CONFIG_DIR/* $MISE_GLOBAL_CONFIG_FILE ~/.tool-versions "
     "~/.cache/mise/*/*/*bin_paths* ~/.cache/mise/*/*/exec_env*",
     "/.tool-versions /mise*.toml /.mise*.toml /.rtx*.toml /mise/config*.toml /.mise/*.toml "
     "/.mise/conf.d /.config/mise*"},
    {"*PYENV_ROOT*", "/versions/*/bin", LIKE_RBENV, "/.python-version"},
    {"*NODENV_ROOT*", "/versions/*/bin", LIKE_RBENV, "/.node-version"},
    {VOLTA_SHIM,
     "/tools/image/node/*/bin /tools/image/packages/*/bin /tools/image/packages/@*/*/bin",
     "/tools/image/node/*/bin/node", ""},
};

/* The shims' folder lies in it. */
static char *root_of(const char *shim)
{
    char *root = ef_strdup(shim);

    for (int levels = 2; levels > 0 && strrchr(root, '/'); levels--)
        *strrchr(root, '/') = '\0';
    return root;
}

static const struct manager *manager_of(const char *path)
{
    EF_AUTO(ef_shebang_clear) struct ef_shebang shebang = {0};
    bool is_among_shims = ef_pattern_matches("*/shims/*", path);
    EF_FREE char *seen = is_among_shims && ef_shebang_read(path, &shebang)
                             ? ef_dependency_read(path)
                             : realpath(path, NULL);

    for (size_t i = 0; seen && i < EF_COUNT(managers); i++) {
        if (ef_pattern_matches(managers[i].mark, seen) &&
            (is_among_shims || strcmp(managers[i].mark, VOLTA_SHIM) == 0))
            return &managers[i];
    }
    return NULL;
}

bool ef_is_shim(const char *path)
{
    return manager_of(path) != NULL;
}

static bool is_shadowed(const char *path)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};

    ef_command_look_up(basename(path), EF_SUBJECT_CALLER, &found);
    return ef_strings_have(&found, path) && strcmp(found.items[0], path) != 0;
}

static void split(const char *list, struct ef_strings *words)
{
    EF_FREE char *copy = ef_strdup(list);

    for (char *rest = copy, *word; (word = strsep(&rest, " ")) && *word;)
        ef_strings_add_once(words, word);
}

/* `root` is a pattern. */
static void add_each(struct ef_set *found, const char *root, const char *list, const char *rest)
{
    EF_AUTO(ef_strings_clear) struct ef_strings words = {0};

    split(list, &words);
    for (size_t i = 0; i < words.count; i++) {
        EF_FREE char *pattern =
            ef_format("%s%s%s", *words.items[i] == '/' ? root : "", words.items[i], rest);

        ef_set_add(found, pattern);
    }
}

struct ef_strings ef_shim_projects_files(void)
{
    struct ef_strings files = {0};

    for (size_t i = 0; i < EF_COUNT(managers); i++)
        split(managers[i].projects_files, &files);
    return files;
}

void ef_shim_find_code(struct ef_dependencies *dependencies, const char *path)
{
    const struct manager *manager = manager_of(path);

    if (!manager || is_shadowed(path))
        return;

    struct ef_set *others = &dependencies->found[EF_CONTENT_OTHER];
    EF_FREE char *pattern = ef_path_quote(path);
    EF_FREE char *root = root_of(pattern);
    EF_FREE char *voltas_entry = ef_format("%s" VOLTA_ENTRY, root, basename(pattern));

    add_each(&dependencies->found[EF_CONTENT_PROGRAM], root, manager->folders,
             strrchr(pattern, '/'));
    add_each(others, root, manager->files, "");
    add_each(others, "$" EF_PROJECT_VARIABLE, manager->projects_files, "");
    if (strcmp(manager->mark, VOLTA_SHIM) == 0)
        ef_set_add(others, voltas_entry);
}

char *ef_shim_bypass_volta(const char *command)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};

    if (!strchr(command, '/'))
        ef_command_look_up(command, EF_SUBJECT_CALLER, &found);

    const char *path = found.count > 0 ? found.items[0] : command;
    const struct manager *manager = *path == '/' ? manager_of(path) : NULL;

    if (!manager || strcmp(manager->mark, VOLTA_SHIM) != 0)
        return NULL;

    EF_FREE char *root = root_of(path);
    EF_FREE char *file = ef_format("%s" VOLTA_ENTRY, root, basename(path));
    EF_FREE char *text = ef_dependency_read(file);
    json_auto_t *entry = text ? json_loads(text, 0, NULL) : NULL;
    const char *package = ef_json_string(entry, "package");
    const char *node = ef_json_string(json_object_get(entry, "platform"), "node");
    EF_FREE char *search = ef_format("%s/tools/image/node/%s/bin:%s", root, node,
                                     getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");

    if (!*package || !*node)
        return NULL;
    setenv("PATH", search, true);
    return ef_format("%s/tools/image/packages/%s/bin/%s", root, package, basename(path));
}

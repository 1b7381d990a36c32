/*
 * An agent trusts the settings of a folder in which it has worked before. A hook or a base URL that
 * a tool of any run wrote there would take effect at the agent's next start in that folder.
 */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/config_file.h"
#include "agent/setup.h"
#include "automaton/pattern.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "host/state_folder.h"
#include "policy/load/load.h"
#include "policy/path_pattern.h"
#include "policy/resolve/version_managers.h"

#define LIST_FILE "projects.json" /* in the state folder: by agent, the latest folder first */
#define PROJECTS_MAX 100          /* of one agent */

/* Claude Code has git make and remove its worktrees, and git is a tool. */
static void add_folder(struct ef_set *folders, const char *path)
{
    if (folders->list.count < PROJECTS_MAX && path && *path == '/' && path[1] &&
        !strstr(path, "/.claude/worktrees/") && access(path, W_OK | X_OK) == 0)
        ef_set_add(folders, path);
}

static void add_remembered(struct ef_set *folders, const json_t *list)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

    ef_json_read_texts(list, &paths);
    for (size_t i = 0; i < paths.count; i++)
        add_folder(folders, paths.items[i]);
}

/* That list also has the folders in which the agent ran without a fence. The newest come last. */
static void add_from_agents_list(struct ef_set *folders, const struct ef_agent_kind *kind)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    EF_FREE char *file = ef_agent_users_file(kind, kind->users_files[0]);
    json_auto_t *settings = ef_config_read(file);
    const char *path = NULL;
    json_t *project = NULL;

    json_object_foreach (json_object_get(settings, "projects"), path, project)
        ef_strings_add(&paths, path);
    for (size_t i = paths.count; i > 0; i--)
        add_folder(folders, paths.items[i - 1]);
}

static void remember_working_folder(const struct ef_agent_kind *kind, json_t *remembered)
{
    EF_AUTO(ef_set_clear) struct ef_set folders = {0};
    EF_FREE char *here = getcwd(NULL, 0);
    EF_FREE char *top = here ? ef_repository_around(here) : NULL;
    EF_FREE char *path = ef_state_prepare(LIST_FILE);

    add_folder(&folders, here);
    add_folder(&folders, top);
    add_remembered(&folders, json_object_get(remembered, kind->command));
    json_object_set_new(remembered, kind->command, ef_json_texts(folders.list.items));

    EF_FREE char *text = ef_json_line(remembered);

    if (path)
        ef_file_replace(path, 0600, text, strlen(text));
}

/* A tool may have left a link to any folder there, so a link counts only if it leads to a file. */
static void protect_below(struct ef_setup *setup, const char *folder, const char *rest)
{
    EF_FREE char *pattern = ef_path_join(folder, rest);
    EF_FREE char *path = ef_pattern_prefix(pattern, NULL);
    EF_FREE char *real = realpath(path, NULL);
    EF_FREE char *linked = real && strcmp(real, path) != 0 ? ef_path_quote(real) : NULL;
    struct stat file;

    ef_set_add(&setup->other_projects, pattern);
    if (linked && stat(real, &file) == 0 && S_ISREG(file.st_mode))
        ef_set_add(&setup->other_projects, linked);
}

static void protect_project(struct ef_setup *setup, const struct ef_agent_kind *kind,
                            const char *folder, const struct ef_strings *version_files)
{
    for (size_t i = 0; i < EF_COUNT(kind->projects_settings) && kind->projects_settings[i]; i++)
        protect_below(setup, folder, kind->projects_settings[i]);
    for (size_t i = 0; i < version_files->count; i++)
        protect_below(setup, folder, version_files->items[i]);
}

/* Those that a shim has brought in for the working folder. */
static void list_version_files(const struct ef_setup *setup, const char *here,
                               struct ef_strings *files)
{
    EF_AUTO(ef_strings_clear) struct ef_strings all = ef_shim_projects_files();

    for (size_t i = 0; here && i < all.count; i++) {
        EF_FREE char *pattern = ef_path_join(here, all.items[i]);

        if (ef_policy_find(setup->policy, EF_KEYWORD_PROTECT, pattern))
            ef_strings_add(files, all.items[i]);
    }
}

void ef_setup_protect_projects(struct ef_setup *setup)
{
    EF_AUTO(ef_strings_clear) struct ef_strings version_files = {0};
    EF_FREE char *file = ef_path_at_home(EF_USERS_STATE_FOLDER "/" LIST_FILE);
    EF_FREE char *here = getcwd(NULL, 0);
    json_auto_t *stored = ef_config_read(file);
    json_auto_t *remembered = json_is_object(stored) ? json_incref(stored) : json_object();

    list_version_files(setup, here, &version_files);
    if (setup->kind)
        remember_working_folder(setup->kind, remembered);
    for (const struct ef_agent_kind *kind = ef_agent_kinds; kind->command; kind++) {
        EF_AUTO(ef_set_clear) struct ef_set folders = {0};

        add_remembered(&folders, json_object_get(remembered, kind->command));
        if (kind->lists_projects)
            add_from_agents_list(&folders, kind);
        /* The policy's own lines cover the working folder, and those above it. */
        for (size_t i = 0; i < folders.list.count; i++) {
            EF_FREE char *real = realpath(folders.list.items[i], NULL);

            if (real && !(here && ef_path_is_within(here, real)))
                protect_project(setup, kind, real, &version_files);
        }
    }
}

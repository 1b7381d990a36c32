#include "secrets/places.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "base/path.h"
#include "policy/path_pattern.h"
#include "policy/resolve/bare_names.h"
#include "policy/resolve/paths.h"
#include "secrets/lister.h"
#include "secrets/names.h"
#include "secrets/other_projects.h"

void ef_places_clear(struct ef_places *places)
{
    for (size_t i = 0; i < places->count; i++) {
        free(places->items[i].path);
        free(places->items[i].seen_as);
    }
    free(places->items);
    ef_interner_clear(&places->paths);
    free(places->project);
    free(places->home);
    *places = (struct ef_places){0};
}

const struct ef_place *ef_places_find(const struct ef_places *places, const char *path)
{
    uint32_t number = ef_interner_find(&places->paths, path, strlen(path));

    return number < places->count ? &places->items[number] : NULL;
}

/* A rule for `~/` also covers the home in the password file. Who sets $HOME means no file there to
 * be read. */
static void add_rules(struct ef_lister *lister, enum ef_area area, const struct ef_set *patterns)
{
    for (size_t i = 0; i < patterns->list.count; i++) {
        EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

        ef_path_glob(patterns->list.items[i], &paths);
        for (size_t j = 0; j < paths.count; j++) {
            if (ef_path_is_in_other_home(patterns->list.items[i]))
                ef_lister_add_gap(lister, EF_GAP_OTHER_HOME, paths.items[j]);
            else
                ef_lister_add_path(lister, area, paths.items[j]);
        }
    }
}

/* Each program's folder has its own bound, so that a large one keeps no other from being read. */
static void add_programs(struct ef_lister *lister, enum ef_area area, const char *top,
                         const char *below)
{
    EF_FREE char *folder = ef_format("%s%s", top, below);

    ef_lister_watch(lister, folder, area);
    ef_lister_add_matches(lister, area, folder, "/*");
}

static void add_settings_folders(struct ef_lister *lister)
{
    static const char *const moved[] = {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR",
                                        "CODEX_HOME", "GEMINI_CLI_HOME"};

    for (size_t i = 0; i < EF_COUNT(moved); i++) {
        const char *folder = getenv(moved[i]);

        if (folder && *folder == '/' && folder[1] && !ef_path_is_within(lister->home, folder))
            add_programs(lister, i == 0 ? EF_AREA_CONFIG : EF_AREA_HOME, folder, "");
    }
    add_programs(lister, EF_AREA_CONFIG, lister->home, "/.config");
    add_programs(lister, EF_AREA_HOME, lister->home, "/.local/share");
}

static void add_top_of_home(struct ef_lister *lister, const char *path)
{
    struct stat file;
    bool is_folder = stat(path, &file) == 0 && S_ISDIR(file.st_mode);

    if (*basename(path) == '.')
        ef_lister_add_path(lister, is_folder ? EF_AREA_HOME : EF_AREA_CONFIG, path);
    else if (!is_folder)
        ef_lister_add_path(lister, EF_AREA_HOME, path);
    else if (!lister->project || strcmp(path, lister->project) != 0)
        ef_lister_add_gap(lister, EF_GAP_OTHER_FOLDER, path);
}

static void add_home(struct ef_lister *lister)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    EF_FREE char *quoted = ef_pattern_quote(lister->home);
    EF_FREE char *pattern = ef_format("%s/*", quoted);

    add_settings_folders(lister);
    if (access(lister->home, R_OK | X_OK) < 0)
        ef_lister_add_gap(lister, EF_GAP_UNREADABLE, lister->home);
    ef_lister_watch(lister, lister->home, EF_AREA_HOME_TOP);
    ef_path_glob(pattern, &paths);
    for (size_t i = 0; i < paths.count; i++)
        add_top_of_home(lister, paths.items[i]);
}

/* Returns the repository around the working folder, or that folder. The home is no project, even
 * if it is a repository of dotfiles, and neither is a folder above it. */
static char *find_project(const char *here, const char *home)
{
    EF_FREE char *top = ef_repository_around(here);

    if (top && !(home && ef_path_is_within(home, top)))
        return EF_TAKE(top);
    return here[1] && !(home && ef_path_is_within(home, here)) ? ef_strdup(here) : NULL;
}

/* `mask ./` stands for the project and `mask ~/` for the home's settings. Others go to `rest`. */
static void choose_folders(const struct ef_definition *definition, const char *here,
                           const char *home, struct ef_places *places, struct ef_strings *rest)
{
    for (size_t i = 0; i < definition->folders.list.count; i++) {
        EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

        ef_path_glob(definition->folders.list.items[i], &paths);
        for (size_t j = 0; j < paths.count; j++) {
            EF_FREE char *real = realpath(paths.items[j], NULL);

            if (real && home && strcmp(real, home) == 0)
                places->home = places->home ? places->home : EF_TAKE(real);
            else if (real && here && strcmp(real, here) == 0)
                places->project = places->project ? places->project : find_project(here, home);
            else if (real && !ef_path_is_in_other_home(definition->folders.list.items[i]))
                ef_strings_add(rest, real);
        }
    }
}

static bool is_known_kind(const struct ef_lister *lister, const char *path)
{
    return lister->home && (ef_any_pattern_matches(ef_other_projects_names, basename(path)) ||
                            strcmp(basename(path), EF_OTHER_PROJECTS_NPMRC) == 0);
}

/*
 * A file that has a masked name is closed until it has been read, also in a folder that is
 * otherwise left out. A `.env` of another project stays so.
 */
static void add_by_name(struct ef_lister *lister, const char *here)
{
    EF_AUTO(ef_bare_names_clear) struct ef_bare_names names = {.wants_all_files = true};
    const struct ef_strings *guarded = &lister->definition->bare_names.list;
    EF_FREE char *top = here ? ef_repository_around(here) : NULL;
    const char *own = top ? top : here;

    for (size_t i = 0; i < guarded->count; i++)
        ef_strings_add(&names.patterns, guarded->items[i]);
    for (const char *const *name = ef_other_projects_names; lister->home && *name; name++)
        ef_strings_add(&names.patterns, *name);
    if (lister->home)
        ef_strings_add(&names.patterns, EF_OTHER_PROJECTS_NPMRC);
    ef_bare_names_search(&names);
    for (size_t i = 0; i < names.files.list.count; i++) {
        const char *path = names.files.list.items[i];

        if ((own && own[1] && ef_path_is_within(path, own)) || is_known_kind(lister, path))
            ef_lister_add_path(lister, EF_AREA_OTHER_PROJECT, path);
    }
    if (here)
        ef_lister_watch(lister, here, EF_AREA_NONE);
}

/* A folder is walked once, so the areas in which more counts as a secret come first. */
void ef_places_list(const struct ef_definition *definition, const struct ef_scope *scope,
                    struct ef_places *places, struct ef_gaps *gaps)
{
    EF_AUTO(ef_strings_clear) struct ef_strings folders = {0};
    EF_FREE char *here = getcwd(NULL, 0);
    EF_FREE char *home = getenv("HOME") ? realpath(getenv("HOME"), NULL) : NULL;

    choose_folders(definition, here, home && home[1] ? home : NULL, places, &folders);

    EF_AUTO(ef_lister_clear)
    struct ef_lister lister = {definition, scope,           places,
                               gaps,       places->project, .home = places->home};

    add_rules(&lister, EF_AREA_STORE, &definition->stores);
    if (lister.home || lister.project)
        add_rules(&lister, EF_AREA_PROTECTED, &definition->settings);
    if (lister.project) {
        ef_lister_add_folder(&lister, EF_AREA_PROJECT, lister.project);
        /* The working folder may lie in one that was skipped. */
        ef_lister_add_folder(&lister, EF_AREA_PROJECT, here);
    } else if (!here || !home || strcmp(here, home) != 0) {
        ef_lister_add_gap(&lister, here ? EF_GAP_OTHER_FOLDER : EF_GAP_UNREADABLE,
                          here ? here : ".");
    }
    for (size_t i = 0; i < folders.count; i++) {
        lister.project = folders.items[i];
        ef_lister_add_path(&lister, EF_AREA_PROJECT, folders.items[i]);
    }
    lister.project = places->project;
    if (lister.home)
        add_home(&lister);
    else if (!home || !home[1])
        ef_lister_add_gap(&lister, EF_GAP_UNREADABLE, "$HOME");
    add_by_name(&lister, here);
    for (size_t i = 0; scope->more && i < scope->more->count; i++)
        ef_lister_add_path(&lister, EF_AREA_OTHER_PROJECT, scope->more->items[i]);
}

/* The path may be one that a rule names, lie below one, or be a folder on the way to one. */
static void add_by_rules(struct ef_lister *lister, enum ef_area area, const struct ef_set *patterns,
                         const char *path)
{
    EF_AUTO(ef_set_clear) struct ef_set below = {0};
    EF_FREE char *quoted = ef_path_quote(path);

    for (size_t i = 0; i < patterns->list.count; i++) {
        const char *pattern = patterns->list.items[i];
        size_t literal = strcspn(pattern, "*?\\");

        if (strncmp(pattern, quoted, literal < strlen(quoted) ? literal : strlen(quoted)) != 0 ||
            ef_path_is_in_other_home(pattern))
            continue;
        if (!ef_path_covers(pattern, quoted))
            ef_set_add(&below, pattern);
        else if (area == EF_AREA_STORE || ef_pattern_matches(pattern, path))
            ef_lister_add_path(lister, area, path);
    }

    struct stat file;

    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        add_rules(lister, area, &below);
}

void ef_places_list_change(const struct ef_definition *definition, const struct ef_scope *scope,
                           const struct ef_places *whole, enum ef_area area, const char *path,
                           struct ef_places *places)
{
    EF_AUTO(ef_gaps_clear) struct ef_gaps gaps = {0};
    EF_AUTO(ef_lister_clear)
    struct ef_lister lister = {definition, scope,          places,
                               &gaps,      whole->project, .home = whole->home};
    const struct ef_place *known = ef_places_find(whole, path);
    const char *name = basename(path);

    if (known && known->seen_as)
        ef_lister_add_path(&lister, known->area, known->seen_as);
    if (known)
        ef_lister_add_path(&lister, known->area, path);
    add_by_rules(&lister, EF_AREA_STORE, &definition->stores, path);
    if (lister.home || lister.project)
        add_by_rules(&lister, EF_AREA_PROTECTED, &definition->settings, path);
    if (area == EF_AREA_HOME_TOP)
        add_top_of_home(&lister, path);
    else if (area < EF_AREA_HOME_TOP)
        ef_lister_add_path(&lister, area, path);
    else if (area == EF_AREA_GIT && strncmp(name, "config", strlen("config")) == 0)
        ef_lister_add_path(&lister, EF_AREA_HOME, path);
    else if (is_known_kind(&lister, path) ||
             (!lister.project && ef_lister_has_guarded_name(&lister, name)))
        ef_lister_add_path(&lister, EF_AREA_OTHER_PROJECT, path);
}

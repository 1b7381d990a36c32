#include "secrets/places.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "base/path.h"
#include "base/tree.h"
#include "policy/path_pattern.h"
#include "policy/resolve/paths.h"
#include "secrets/names.h"
#include "secrets/skipped.h"

enum area {
    AREA_STORE,
    AREA_PROTECTED, /* start-up files, what they source, and clients' settings */
    AREA_PROJECT,
    AREA_CONFIG, /* the home's dotfiles, and ~/.config: code there is the user's own */
    AREA_HOME,   /* the rest of the home */
};

struct lister {
    const struct ef_definition *definition;
    bool skips_transcripts;
    struct ef_places *places;
    struct ef_gaps *gaps;
    char *home;
    struct ef_interner files; /* numbers them as `places` does */
    struct ef_set folders;
    size_t linked_folders;
};

struct walk {
    struct lister *lister;
    enum area area;
    size_t entries;
};

void ef_places_clear(struct ef_places *places)
{
    for (size_t i = 0; i < places->count; i++) {
        free(places->items[i].path);
        free(places->items[i].seen_as);
    }
    free(places->items);
    free(places->project);
}

static void add_gap(struct lister *lister, enum ef_gap gap, const char *path)
{
    ef_set_add(&lister->gaps->paths[gap], path);
}

static bool has_guarded_name(const struct lister *lister, const char *name)
{
    const struct ef_strings *patterns = &lister->definition->bare_names.list;

    return patterns->count > 0 &&
           ef_any_pattern_matches((const char *const *)patterns->items, name);
}

/* Returns EF_FILE_UNKNOWN for a file that is not read. */
static enum ef_file_kind kind_in(const struct lister *lister, enum area area, const char *path)
{
    enum ef_file_kind kind = ef_file_kind_of(path);
    const char *name = basename(path);

    if (ef_file_is_not_text(path))
        return EF_FILE_UNKNOWN;
    if (kind == EF_FILE_LOG || kind == EF_FILE_EXAMPLE)
        return kind;
    if ((area == AREA_STORE && kind != EF_FILE_SOURCE) || has_guarded_name(lister, name))
        return EF_FILE_ENV;
    if (area == AREA_PROTECTED && (kind == EF_FILE_UNKNOWN || kind == EF_FILE_SCRIPT ||
                                   (kind == EF_FILE_SETTINGS && *name == '.')))
        return EF_FILE_PROFILE;
    /* People leave notes and inventories at the top of a project. */
    if (kind == EF_FILE_UNKNOWN)
        return area == AREA_PROJECT && name > path + strlen(lister->places->project) + 1
                   ? EF_FILE_SOURCE
                   : EF_FILE_SETTINGS;
    return kind == EF_FILE_SOURCE && (area == AREA_HOME || area == AREA_PROTECTED) ? EF_FILE_UNKNOWN
                                                                                   : kind;
}

static void add_file(struct lister *lister, enum area area, const char *real, const char *seen_as)
{
    struct ef_places *places = lister->places;
    enum ef_file_kind kind = kind_in(lister, area, seen_as);

    if (kind == EF_FILE_UNKNOWN) {
        lister->gaps->unread_files++;
        return;
    }
    if (kind == EF_FILE_LOG && lister->skips_transcripts) {
        add_gap(lister, EF_GAP_TRANSCRIPTS, real);
        return;
    }

    uint32_t number = ef_interner_add(&lister->files, real, strlen(real));

    if (number == places->count)
        EF_APPEND(places->items, places->count)->path = ef_strdup(real);

    struct ef_place *place = &places->items[number];

    /* A project's `.env` is often a link to its example, which stays one. */
    if (kind > place->kind && ef_file_kind_of(real) != EF_FILE_EXAMPLE) {
        place->kind = kind;
        free(place->seen_as);
        place->seen_as = strcmp(real, seen_as) != 0 ? ef_strdup(seen_as) : NULL;
    } else if (place->kind == EF_FILE_UNKNOWN) {
        place->kind = EF_FILE_EXAMPLE;
    }
}

static void add_path(struct lister *lister, enum area area, const char *path);

static void add_matches(struct lister *lister, enum area area, const char *folder, const char *rest)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    EF_FREE char *quoted = ef_pattern_quote(folder);
    EF_FREE char *pattern = ef_format("%s%s", quoted, rest);

    ef_path_glob(pattern, &paths);
    for (size_t i = 0; i < paths.count; i++)
        add_path(lister, area, paths.items[i]);
}

/* A rule for `~/` also covers the home in the password file. Who sets $HOME means no file there to
 * be read. */
static void add_rules(struct lister *lister, enum area area, const struct ef_set *patterns)
{
    for (size_t i = 0; i < patterns->list.count; i++) {
        EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

        ef_path_glob(patterns->list.items[i], &paths);
        for (size_t j = 0; j < paths.count; j++) {
            if (ef_path_is_in_other_home(patterns->list.items[i]))
                add_gap(lister, EF_GAP_OTHER_HOME, paths.items[j]);
            else
                add_path(lister, area, paths.items[j]);
        }
    }
}

static bool may_enter(struct lister *lister, enum area area, const char *path)
{
    bool is_project = area == AREA_PROJECT;

    if (!ef_set_add(&lister->folders, path))
        return false;
    /* A remote's URL may hold a token. */
    if (strcmp(basename(path), ".git") == 0) {
        add_matches(lister, AREA_HOME, path, "/config*");
        add_matches(lister, AREA_HOME, path, "/modules/*/config");
    }
    if (lister->skips_transcripts && ef_path_is_transcript(path))
        add_gap(lister, EF_GAP_TRANSCRIPTS, path);
    else if (!ef_path_is_transcript(path) &&
             !(is_project && strcmp(path, lister->places->project) == 0) &&
             (is_project ? ef_project_folder_is_skipped(path) : ef_home_folder_is_skipped(path)))
        add_gap(lister, EF_GAP_SKIPPED, path);
    else if (access(path, R_OK | X_OK) < 0)
        add_gap(lister, EF_GAP_UNREADABLE, path);
    else
        return true;
    return false;
}

static size_t entries_max(enum area area)
{
    return area == AREA_PROJECT ? EF_PROJECT_ENTRIES_MAX : EF_FOLDER_ENTRIES_MAX;
}

static bool visit(const struct ef_tree_entry *entry, void *context)
{
    struct walk *walk = context;
    EF_FREE char *path = ef_alloc(strlen(entry->folder) + strlen(entry->name) + 2, 1);

    stpcpy(stpcpy(stpcpy(path, entry->folder), "/"), entry->name);
    if (++walk->entries > entries_max(walk->area))
        return false;
    if (entry->type == DT_REG)
        add_file(walk->lister, walk->area, path, path);
    else if (entry->type != DT_DIR)
        add_path(walk->lister, walk->area, path);
    else if (walk->area != AREA_PROJECT && entry->depth >= EF_FOLDER_DEPTH_MAX)
        add_gap(walk->lister, EF_GAP_TOO_DEEP, path);
    else
        return may_enter(walk->lister, walk->area, path);
    return false;
}

static void add_folder(struct lister *lister, enum area area, const char *real)
{
    struct walk walk = {lister, area, 0};

    if (!may_enter(lister, area, real))
        return;
    ef_tree_search(real, entries_max(area) + 1, visit, &walk);
    if (walk.entries > entries_max(area))
        add_gap(lister, EF_GAP_TOO_MANY, real);
}

/* Dotfile managers link whole folders. A project's links, which a tool may have made, lead
 * anywhere. */
static void add_linked_folder(struct lister *lister, enum area area, const char *real,
                              const char *link)
{
    const char *project = lister->places->project;

    if (project && area != AREA_STORE && ef_path_is_within(real, project))
        return;
    if (area == AREA_PROJECT || (lister->home && ef_path_is_within(lister->home, real)) ||
        ++lister->linked_folders > EF_LINKED_FOLDERS_MAX)
        add_gap(lister, EF_GAP_LINK, link);
    else if (area != AREA_STORE && ef_home_folder_is_skipped(link))
        add_gap(lister, EF_GAP_SKIPPED, link);
    else
        add_folder(lister, area, real);
}

/* The protected folders hold code, or lie in the home's settings folders, which are walked anyway.
 */
static void add_path(struct lister *lister, enum area area, const char *path)
{
    EF_FREE char *real = realpath(path, NULL);
    struct stat file;

    if (!real || stat(real, &file) < 0) {
        if (errno != ENOENT)
            add_gap(lister, EF_GAP_UNREADABLE, path);
    } else if (S_ISREG(file.st_mode)) {
        add_file(lister, area, real, path);
    } else if (!S_ISDIR(file.st_mode)) {
        if (!S_ISSOCK(file.st_mode) && strcmp(real, "/dev/null") != 0)
            add_gap(lister, EF_GAP_SPECIAL, path);
    } else if (area != AREA_PROTECTED && strcmp(real, path) == 0) {
        add_folder(lister, area, real);
    } else if (area != AREA_PROTECTED) {
        add_linked_folder(lister, area, real, path);
    }
}

/* Each program's folder has its own bound, so that a large one keeps no other from being read. */
static void add_settings_folders(struct lister *lister)
{
    static const char *const moved[] = {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR",
                                        "CODEX_HOME", "GEMINI_CLI_HOME"};

    for (size_t i = 0; i < EF_COUNT(moved); i++) {
        const char *folder = getenv(moved[i]);

        if (folder && *folder == '/' && folder[1] &&
            !(lister->home && ef_path_is_within(lister->home, folder)))
            add_matches(lister, i == 0 ? AREA_CONFIG : AREA_HOME, folder, "/*");
    }
    if (lister->home) {
        add_matches(lister, AREA_CONFIG, lister->home, "/.config/*");
        add_matches(lister, AREA_HOME, lister->home, "/.local/share/*");
    }
}

static void add_home(struct lister *lister)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    EF_FREE char *quoted = ef_pattern_quote(lister->home);
    EF_FREE char *pattern = ef_format("%s/*", quoted);
    const char *project = lister->places->project;
    struct stat file;

    if (access(lister->home, R_OK | X_OK) < 0)
        add_gap(lister, EF_GAP_UNREADABLE, lister->home);
    ef_path_glob(pattern, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        bool is_folder = stat(path, &file) == 0 && S_ISDIR(file.st_mode);

        if (*basename(path) == '.')
            add_path(lister, is_folder ? AREA_HOME : AREA_CONFIG, path);
        else if (!is_folder)
            add_path(lister, AREA_HOME, path);
        else if (!project || strcmp(path, project) != 0)
            add_gap(lister, EF_GAP_OTHER_FOLDER, path);
    }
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

/* A folder is walked once, so the areas in which more counts as a secret come first. */
void ef_places_list(const struct ef_definition *definition, bool skips_transcripts,
                    struct ef_places *places, struct ef_gaps *gaps)
{
    EF_FREE char *here = getcwd(NULL, 0);
    EF_FREE char *home = getenv("HOME") ? realpath(getenv("HOME"), NULL) : NULL;
    struct lister lister = {definition, skips_transcripts, places, gaps,
                            .home = home && home[1] ? home : NULL};

    places->project = here ? find_project(here, lister.home) : NULL;
    add_rules(&lister, AREA_STORE, &definition->stores);
    add_rules(&lister, AREA_PROTECTED, &definition->settings);
    if (places->project) {
        add_folder(&lister, AREA_PROJECT, places->project);
        /* The working folder may lie in one that was skipped. */
        add_folder(&lister, AREA_PROJECT, here);
    } else if (!here || !home || strcmp(here, home) != 0) {
        add_gap(&lister, here ? EF_GAP_OTHER_FOLDER : EF_GAP_UNREADABLE, here ? here : ".");
    }
    add_settings_folders(&lister);
    if (lister.home)
        add_home(&lister);
    else
        add_gap(&lister, EF_GAP_UNREADABLE, "$HOME");
    ef_interner_clear(&lister.files);
    ef_set_clear(&lister.folders);
}

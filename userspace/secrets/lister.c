#include "secrets/lister.h"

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
#include "secrets/git_configs.h"
#include "secrets/names.h"
#include "secrets/skipped.h"

struct walk {
    struct ef_lister *lister;
    enum ef_area area;
    size_t entries;
};

void ef_lister_clear(struct ef_lister *lister)
{
    ef_set_clear(&lister->folders);
}

void ef_lister_watch(const struct ef_lister *lister, const char *folder, enum ef_area area)
{
    if (lister->scope->watch)
        lister->scope->watch(lister->scope->context, folder, area);
}

void ef_lister_add_gap(struct ef_lister *lister, enum ef_gap gap, const char *path)
{
    ef_set_add(&lister->gaps->paths[gap], path);
}

bool ef_lister_has_guarded_name(const struct ef_lister *lister, const char *name)
{
    const struct ef_strings *patterns = &lister->definition->bare_names.list;

    return patterns->count > 0 &&
           ef_any_pattern_matches((const char *const *)patterns->items, name);
}

/*
 * An agent's record of its sessions, also where a variable has moved that. A file of the project
 * may only be named like one, so there it counts if a rule closes it.
 */
static bool is_transcript(const struct ef_lister *lister, enum ef_area area, const char *path)
{
    const struct ef_strings *stores = &lister->definition->stores.list;
    const char *name = basename(path);
    bool has_its_name = ef_path_is_transcript(path);

    if (has_its_name && area != EF_AREA_PROJECT)
        return true;

    EF_FREE char *quoted = has_its_name || strstr(name, ".jsonl") || strstr(name, ".sqlite")
                               ? ef_path_quote(path)
                               : NULL;

    for (size_t i = 0; quoted && i < stores->count; i++) {
        if (ef_path_covers(stores->items[i], quoted))
            return true;
    }
    return false;
}

/* Returns EF_FILE_UNKNOWN for a file that is not read. */
static enum ef_file_kind kind_in(const struct ef_lister *lister, enum ef_area area,
                                 const char *path)
{
    enum ef_file_kind kind = ef_file_kind_of(path);
    const char *name = basename(path);

    if (ef_file_is_not_text(path))
        return EF_FILE_UNKNOWN;
    if (kind == EF_FILE_LOG || kind == EF_FILE_EXAMPLE)
        return kind;
    if (area == EF_AREA_STORE && (strstr(name, ".jsonl") || strstr(name, ".sqlite")))
        return EF_FILE_LOG;
    if ((area == EF_AREA_STORE && kind != EF_FILE_SOURCE) ||
        ef_lister_has_guarded_name(lister, name))
        return EF_FILE_ENV;
    if (area == EF_AREA_PROTECTED && (kind == EF_FILE_UNKNOWN || kind == EF_FILE_SCRIPT ||
                                      (kind == EF_FILE_SETTINGS && *name == '.')))
        return EF_FILE_PROFILE;
    /* People leave notes and inventories at the top of a project. */
    if (kind == EF_FILE_UNKNOWN)
        return area == EF_AREA_PROJECT && lister->project &&
                       name > path + strlen(lister->project) + 1
                   ? EF_FILE_SOURCE
                   : EF_FILE_SETTINGS;
    return kind == EF_FILE_SOURCE && (area == EF_AREA_HOME || area == EF_AREA_PROTECTED)
               ? EF_FILE_UNKNOWN
               : kind;
}

static void add_file(struct ef_lister *lister, enum ef_area area, const char *real,
                     const char *seen_as)
{
    struct ef_places *places = lister->places;
    enum ef_file_kind kind = kind_in(lister, area, seen_as);

    if (kind == EF_FILE_UNKNOWN) {
        lister->gaps->unread_files++;
        return;
    }
    if (lister->scope->skips_guarded && ef_lister_has_guarded_name(lister, basename(real)))
        return;
    /*
     * The search misses much in a conversation, so `run` leaves a transcript unread and closed,
     * also where a link of another name leads to it. A tool could have made that link.
     */
    if (lister->scope->is_quick &&
        (is_transcript(lister, area, real) ||
         (kind == EF_FILE_LOG && area != EF_AREA_PROJECT && area != EF_AREA_CONFIG))) {
        ef_lister_add_gap(lister, EF_GAP_TRANSCRIPTS, real);
        return;
    }

    uint32_t number = ef_interner_add(&places->paths, real, strlen(real));

    if (number == places->count)
        *EF_APPEND(places->items, places->count) =
            (struct ef_place){.path = ef_strdup(real), .area = area};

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

void ef_lister_add_matches(struct ef_lister *lister, enum ef_area area, const char *folder,
                           const char *rest)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    EF_FREE char *quoted = ef_pattern_quote(folder);
    EF_FREE char *pattern = ef_format("%s%s", quoted, rest);

    ef_path_glob(pattern, &paths);
    for (size_t i = 0; i < paths.count; i++)
        ef_lister_add_path(lister, area, paths.items[i]);
}

/* A remote's URL, or an extra header, may hold a token. */
static void add_git_configs(struct ef_lister *lister, const char *folder)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

    ef_lister_watch(lister, folder, EF_AREA_GIT);
    ef_git_configs_list(folder, &paths);
    for (size_t i = 0; i < paths.count; i++)
        ef_lister_add_path(lister, EF_AREA_HOME, paths.items[i]);
}

static bool may_enter(struct ef_lister *lister, enum ef_area area, const char *path)
{
    bool is_project = area == EF_AREA_PROJECT;
    bool may = false;

    if (!ef_set_add(&lister->folders, path))
        return false;
    if (strcmp(basename(path), ".git") == 0)
        add_git_configs(lister, path);
    if (lister->scope->is_quick && !is_project && ef_path_is_transcript(path))
        ef_lister_add_gap(lister, EF_GAP_TRANSCRIPTS, path);
    else if ((is_project || !ef_path_is_transcript(path)) &&
             !(is_project && lister->project && strcmp(path, lister->project) == 0) &&
             (is_project ? ef_project_folder_is_skipped(path) : ef_home_folder_is_skipped(path)))
        ef_lister_add_gap(lister, EF_GAP_SKIPPED, path);
    else if (access(path, R_OK | X_OK) < 0)
        ef_lister_add_gap(lister, EF_GAP_UNREADABLE, path);
    else
        may = true;
    if (may)
        ef_lister_watch(lister, path, area);
    return may;
}

static size_t entries_max(enum ef_area area)
{
    return area == EF_AREA_PROJECT ? EF_PROJECT_ENTRIES_MAX : EF_FOLDER_ENTRIES_MAX;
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
        ef_lister_add_path(walk->lister, walk->area, path);
    else if (walk->area != EF_AREA_PROJECT && entry->depth >= EF_FOLDER_DEPTH_MAX)
        ef_lister_add_gap(walk->lister, EF_GAP_TOO_DEEP, path);
    else
        return may_enter(walk->lister, walk->area, path);
    return false;
}

void ef_lister_add_folder(struct ef_lister *lister, enum ef_area area, const char *real)
{
    struct walk walk = {lister, area, 0};

    if (!may_enter(lister, area, real))
        return;
    ef_tree_search(real, entries_max(area) + 1, visit, &walk);
    if (walk.entries > entries_max(area))
        ef_lister_add_gap(lister, EF_GAP_TOO_MANY, real);
}

/* Dotfile managers link whole folders. A project's links, which a tool may have made, lead
 * anywhere. */
static void add_linked_folder(struct ef_lister *lister, enum ef_area area, const char *real,
                              const char *link)
{
    const char *project = lister->project;

    if (project && area != EF_AREA_STORE && ef_path_is_within(real, project))
        return;
    if (area == EF_AREA_PROJECT || (lister->home && ef_path_is_within(lister->home, real)) ||
        ++lister->linked_folders > EF_LINKED_FOLDERS_MAX)
        ef_lister_add_gap(lister, EF_GAP_LINK, link);
    else if (area != EF_AREA_STORE && ef_home_folder_is_skipped(link))
        ef_lister_add_gap(lister, EF_GAP_SKIPPED, link);
    else
        ef_lister_add_folder(lister, area, real);
}

/* The protected folders hold code, or lie in the home's settings folders, which are walked anyway.
 */
void ef_lister_add_path(struct ef_lister *lister, enum ef_area area, const char *path)
{
    EF_FREE char *real = realpath(path, NULL);
    struct stat file;

    if (!real || stat(real, &file) < 0) {
        if (errno != ENOENT)
            ef_lister_add_gap(lister, EF_GAP_UNREADABLE, path);
    } else if (S_ISREG(file.st_mode)) {
        EF_FREE char *folder = ef_copy(real, (size_t)(strrchr(real, '/') - real));

        ef_lister_watch(lister, *folder ? folder : "/", EF_AREA_NONE);
        add_file(lister, area, real, path);
    } else if (!S_ISDIR(file.st_mode)) {
        if (!S_ISSOCK(file.st_mode) && strcmp(real, "/dev/null") != 0)
            ef_lister_add_gap(lister, EF_GAP_SPECIAL, path);
    } else if (area != EF_AREA_PROTECTED && strcmp(real, path) == 0) {
        ef_lister_add_folder(lister, area, real);
    } else if (area != EF_AREA_PROTECTED) {
        add_linked_folder(lister, area, real, path);
    }
}

/* Lists the files that a search reads. It opens folders, and no file but git's settings. */
#pragma once

#include "secrets/definition.h"
#include "secrets/file_kind.h"
#include "secrets/gaps.h"

#define EF_PROJECT_ENTRIES_MAX 500000
#define EF_FOLDER_ENTRIES_MAX 20000 /* of one store, or of one program's folder in the home */
#define EF_FOLDER_DEPTH_MAX 8       /* in those */
#define EF_LINKED_FOLDERS_MAX 1000

/* Where a file was come upon. From the area in which most counts as a secret to that with least. */
enum ef_area {
    EF_AREA_STORE,
    EF_AREA_PROTECTED, /* start-up files, what they source, and clients' settings */
    EF_AREA_PROJECT,
    EF_AREA_OTHER_PROJECT,
    EF_AREA_CONFIG, /* the home's dotfiles, and ~/.config: code there is the user's own */
    EF_AREA_HOME,   /* the rest of the home */
    /* Only folders have these. Not all that is in them is listed. */
    EF_AREA_HOME_TOP,
    EF_AREA_GIT,
    EF_AREA_NONE,
};

struct ef_place {
    char *path;    /* real and absolute */
    char *seen_as; /* the link that led to it, whose name tells what it is; or NULL */
    enum ef_file_kind kind;
    enum ef_area area;
};

/* What to list. It may be all zeroes. */
struct ef_scope {
    /* For a run: without transcripts, and without the logs of the home's programs. */
    bool is_quick;
    bool skips_guarded;            /* what a rule guards already, which in a fence may be closed */
    const struct ef_strings *more; /* files of other projects; may be NULL */
    /* Called for each folder in which a change could matter, before it is read. May be NULL. */
    void (*watch)(void *context, const char *folder, enum ef_area area);
    void *context;
};

struct ef_places {
    struct ef_place *items;
    size_t count;
    struct ef_interner paths; /* numbers them as `items` does */
    char *project;            /* may be NULL */
    char *home;               /* real; NULL unless it is searched */
};

void ef_places_clear(struct ef_places *places);
const struct ef_place *ef_places_find(const struct ef_places *places, const char *path);

/* The definition must come from policies that were loaded for EF_SUBJECT_CALLER. */
void ef_places_list(const struct ef_definition *definition, const struct ef_scope *scope,
                    struct ef_places *places, struct ef_gaps *gaps);

/*
 * Adds to `places` what has appeared or changed at `path`, in a folder that was watched with this
 * area. `whole` is the result of ef_places_list.
 */
void ef_places_list_change(const struct ef_definition *definition, const struct ef_scope *scope,
                           const struct ef_places *whole, enum ef_area area, const char *path,
                           struct ef_places *places);

/* For places.c: adds a file, or walks a folder within the bounds of its area. */
#pragma once

#include "secrets/places.h"

struct ef_lister {
    const struct ef_definition *definition;
    const struct ef_scope *scope;
    struct ef_places *places;
    struct ef_gaps *gaps;
    const char *project;
    const char *home;
    struct ef_set folders; /* that have been entered */
    size_t linked_folders;
};

void ef_lister_clear(struct ef_lister *lister);

/* Follows links. */
void ef_lister_add_path(struct ef_lister *lister, enum ef_area area, const char *path);
/* `rest` is a pattern that starts with a slash. */
void ef_lister_add_matches(struct ef_lister *lister, enum ef_area area, const char *folder,
                           const char *rest);
void ef_lister_add_folder(struct ef_lister *lister, enum ef_area area, const char *real);

void ef_lister_add_gap(struct ef_lister *lister, enum ef_gap gap, const char *path);
void ef_lister_watch(const struct ef_lister *lister, const char *folder, enum ef_area area);
bool ef_lister_has_guarded_name(const struct ef_lister *lister, const char *name);

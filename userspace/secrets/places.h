/* Lists the files that a search reads. It opens folders, and no file. */
#pragma once

#include "secrets/definition.h"
#include "secrets/file_kind.h"
#include "secrets/gaps.h"

#define EF_PROJECT_ENTRIES_MAX 500000
#define EF_FOLDER_ENTRIES_MAX 20000 /* of one store, or of one program's folder in the home */
#define EF_FOLDER_DEPTH_MAX 8       /* in those */
#define EF_LINKED_FOLDERS_MAX 1000

struct ef_place {
    char *path;    /* real and absolute */
    char *seen_as; /* the link that led to it, whose name tells what it is; or NULL */
    enum ef_file_kind kind;
};

struct ef_places {
    struct ef_place *items;
    size_t count;
    char *project; /* may be NULL */
};

void ef_places_clear(struct ef_places *places);

/* The definition must come from policies that were loaded for EF_SUBJECT_CALLER. */
void ef_places_list(const struct ef_definition *definition, bool skips_transcripts,
                    struct ef_places *places, struct ef_gaps *gaps);

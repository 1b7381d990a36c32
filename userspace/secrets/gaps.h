/* The places that a search left out, so that nobody takes them for clean. */
#pragma once

#include "base/set.h"

enum ef_gap {
    EF_GAP_UNREADABLE,
    EF_GAP_TOO_LARGE,
    EF_GAP_TOO_MANY,
    EF_GAP_TOO_DEEP,
    EF_GAP_SPECIAL,
    EF_GAP_LINK,
    EF_GAP_GIT,
    EF_GAP_COPIES,
    EF_GAP_TRANSCRIPTS,
    EF_GAP_SKIPPED,
    EF_GAP_OTHER_HOME,
    EF_GAP_OTHER_FOLDER,
    EF_GAP_COUNT,
};

struct ef_gaps {
    struct ef_set paths[EF_GAP_COUNT];
    size_t unread_files; /* programs, pictures and archives, and code and data in the home */
};

void ef_gaps_clear(struct ef_gaps *gaps);

/* A word for JSON, and a phrase for people. */
const char *ef_gap_name(enum ef_gap gap);
const char *ef_gap_describe(enum ef_gap gap);

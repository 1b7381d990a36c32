#include "secrets/gaps.h"

static const struct {
    const char *name;
    const char *phrase;
} texts[] = {
    [EF_GAP_UNREADABLE] = {"unreadable", "what could not be read"},
    [EF_GAP_TOO_LARGE] = {"too-large", "files that are too large"},
    [EF_GAP_TOO_MANY] = {"too-many", "the rest of folders with too many files"},
    [EF_GAP_TOO_DEEP] = {"too-deep", "folders that lie too deep"},
    [EF_GAP_SPECIAL] = {"special", "FIFOs and devices"},
    [EF_GAP_LINK] = {"link", "links to folders elsewhere"},
    [EF_GAP_GIT] = {"git",
                    "what git has committed, which libgit2 is missing for or could not read"},
    [EF_GAP_COPIES] = {"copies", "copies of some secrets, since there are too many, from"},
    [EF_GAP_TRANSCRIPTS] = {"transcripts", "transcripts, histories and logs"},
    [EF_GAP_SKIPPED] = {"skipped", "dependencies, build output, caches and browsers' profiles"},
    [EF_GAP_OTHER_HOME] = {"other-home", "the home in the password file, which is not $HOME"},
    [EF_GAP_OTHER_FOLDER] = {"other-folder", "your other folders"},
};

_Static_assert(EF_COUNT(texts) == EF_GAP_COUNT, "each gap needs its texts");

void ef_gaps_clear(struct ef_gaps *gaps)
{
    for (size_t i = 0; i < EF_GAP_COUNT; i++)
        ef_set_clear(&gaps->paths[i]);
}

const char *ef_gap_name(enum ef_gap gap)
{
    return texts[gap].name;
}

const char *ef_gap_describe(enum ef_gap gap)
{
    return texts[gap].phrase;
}

/* The kernel knows a file by its real path, so a rule has to name where symbolic links lead. */
#pragma once

#include "base/set.h"

#define EF_LINK_SEARCH_MAX 10000 /* entries of one guarded folder that are looked at */

enum ef_link_reach {
    EF_LINKS_ON_THE_WAY, /* those before the first wildcard */
    EF_LINKS_TO_SECRETS, /* also those that wildcards match, and those in the folder at the end */
    EF_LINKS_TO_CODE,    /* the same, and links to programs count too */
};

struct ef_link_search {
    enum ef_link_reach reach;
    const char *within; /* if not NULL, a link counts only if it stays in this real folder */
    struct ef_set *patterns;
};

/* Adds the pattern as it reads after each link, so that the links between are guarded too. */
void ef_links_follow(const struct ef_link_search *search, const char *pattern);

/* Whether a file is one of the system's, which every user can read and none can change. */
bool ef_file_is_public(const char *path);

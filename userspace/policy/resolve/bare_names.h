/* Looks for the files that rules guard by their bare names, near where `run` starts. */
#pragma once

#include "base/set.h"

#define EF_PROJECT_SEARCH_MAX 20000 /* entries of the project that are looked at */
#define EF_HOME_SEARCH_MAX 5000     /* and of the home */

struct ef_bare_names {
    struct ef_strings patterns; /* of the names */
    bool wants_all_files; /* and not only those in the git repository around the working folder */
    /* The results, as absolute paths. */
    struct ef_set links;
    struct ef_set files; /* regular ones */
};

void ef_bare_names_clear(struct ef_bare_names *names);
void ef_bare_names_search(struct ef_bare_names *names);

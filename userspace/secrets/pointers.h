/* The files that the caller's variables point to, as DB_PASSWORD_FILE does. */
#pragma once

#include "secrets/find.h"

struct ef_pointed_files {
    struct ef_strings to_search;
    struct ef_strings secret; /* by its variable's name, all that such a file holds is one secret */
};

void ef_pointed_files_clear(struct ef_pointed_files *files);

/* Both lists get real paths. */
void ef_pointed_files_list(struct ef_finder *finder, char *const *environment,
                           struct ef_pointed_files *files);

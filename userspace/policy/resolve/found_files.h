/* The files that a protected file brings in, by what they hold. */
#pragma once

#include "policy/resolve/variables.h"

enum ef_content {
    EF_CONTENT_OTHER,
    EF_CONTENT_SHELL,
    EF_CONTENT_GIT_CONFIG,
    EF_CONTENT_SSH_CONFIG,
    EF_CONTENT_PROGRAM,
    EF_CONTENT_NODE_PACKAGE,
    EF_CONTENT_COUNT,
};

struct ef_dependencies {
    struct ef_variables *variables; /* gets what the start-up files assign */
    struct ef_set *read;            /* the real paths of the files that need no second reading */
    /* Each holds patterns. All but the first are also lists of what is still to be read. */
    struct ef_set found[EF_CONTENT_COUNT];
};

void ef_dependencies_clear(struct ef_dependencies *dependencies);

/* Returns the text of a regular file of a script's size, or NULL. */
char *ef_dependency_read(const char *path);

/*
 * What a protected file brings in, and so has to be protected with it: the files that a start-up
 * file sources or a configuration includes, and the code that a program loads.
 */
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

/* Adds a pattern, and tells what its files hold by their names and modes. */
void ef_dependencies_add(struct ef_dependencies *dependencies, const char *pattern);

/* Reads what has been added, and what that brings in, until nothing new is found. */
void ef_dependencies_follow(struct ef_dependencies *dependencies);

/* In program_code.c. Each adds to `found`. */
void ef_program_find_code(struct ef_dependencies *dependencies, const char *path);
void ef_node_package_find_code(struct ef_dependencies *dependencies, const char *folder);

/* Returns the text of a regular file of a script's size, or NULL. */
char *ef_dependency_read(const char *path);

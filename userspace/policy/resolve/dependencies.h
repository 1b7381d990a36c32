/*
 * What a protected file brings in, and so has to be protected with it: the files that a start-up
 * file sources or a configuration includes, and the code that a program loads.
 */
#pragma once

#include "policy/resolve/found_files.h"

/* Adds a pattern, and tells what its files hold by their names and modes. */
void ef_dependencies_add(struct ef_dependencies *dependencies, const char *pattern);

/* Reads what has been added, and what that brings in, until nothing new is found. */
void ef_dependencies_follow(struct ef_dependencies *dependencies);

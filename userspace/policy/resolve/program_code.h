/* Finds the code that a program loads or starts as its own. Each function adds to `found`. */
#pragma once

#include "policy/resolve/found_files.h"

void ef_program_find_code(struct ef_dependencies *dependencies, const char *path);
void ef_node_package_find_code(struct ef_dependencies *dependencies, const char *folder);

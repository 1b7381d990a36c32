/*
 * pnpm, bun, uv and conda install a package as hard links to the files of their store, and link the
 * same files into projects. A rule protects one name of a file, and tools can write to the others.
 */
#pragma once

#include "base/error.h"
#include "policy/policy.h"

/*
 * Gives each such package that the policy protects from tools files of its own, with the same
 * bytes, modes and times. `count` gets the number of files.
 */
int ef_hard_links_separate(const struct ef_policy *policy, size_t *count, struct ef_error *error);

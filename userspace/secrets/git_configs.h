/* Finds the files from which git takes a repository's own settings. */
#pragma once

#include "base/strings.h"

/*
 * Appends those in the folder `.git`, those of its submodules, what they include, and the keys
 * that they give ssh. The condition of an `includeIf` is ignored, since a tool can read that file
 * either way.
 */
void ef_git_configs_list(const char *folder, struct ef_strings *paths);

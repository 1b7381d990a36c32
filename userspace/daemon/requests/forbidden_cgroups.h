/* Where a fence of root's may not lie. */
#pragma once

#include "base/error.h"
#include "base/strings.h"

/* Lists the cgroups that no fence may contain: PID 1's and the daemon's own. */
int ef_forbidden_cgroups_list(int mount, struct ef_strings *paths, struct ef_error *error);

/* Fails if a fence at `path` would contain one of those. */
int ef_forbidden_cgroups_check(const struct ef_strings *forbidden, const char *path,
                               struct ef_error *error);

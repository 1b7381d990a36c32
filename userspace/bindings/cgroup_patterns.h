/* The cgroup patterns of the bindings, compiled for the kernel. */
#pragma once

#include "abi/tables.h"
#include "base/error.h"
#include "base/strings.h"

/*
 * From EF_START_PATH, the tables lead a cgroup's path to a verdict whose `binding` is the number,
 * from 1, of the first pattern that matches, or 0. Wildcards match no `/`, and a backslash is an
 * ordinary byte, as systemd's names are full of them. The caller frees `*tables`.
 */
int ef_cgroup_patterns_compile(const struct ef_strings *patterns, struct ef_tables **tables,
                               struct ef_error *error);

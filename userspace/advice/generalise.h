/* Names that differ from run to run, such as GITHEAD_<hash> and WORKER_<n>, as one pattern. */
#pragma once

#include <stdbool.h>

/*
 * Returns the name with a `*` for each hash and number in it. Returns NULL if it has none, if it is
 * dangerous or has an unusual byte, or if the pattern would cover a well-known dangerous name.
 * `*certain` is false if only small numbers were replaced. Those may be fixed parts of the name, so
 * the caller should use the pattern only once it has seen a second name that gives the same one.
 */
char *ef_name_generalise(const char *name, bool *certain);

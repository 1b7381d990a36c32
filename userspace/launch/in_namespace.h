/*
 * Only an exec of envfence-mask can give the command's process a mount namespace. That program then
 * executes envfence again, which takes up the start where it was left.
 */
#pragma once

#include "launch/launcher.h"

#define EF_IN_NAMESPACE_OPTION "--in-namespace"

/* Returns only on failure. */
void ef_namespace_enter(const struct ef_launcher *launcher, const struct ef_mounter *mounter,
                        int parent);

/* For `envfence --in-namespace DESCRIPTOR`. Returns only on failure, with the status to exit with.
 */
int ef_namespace_resume(const char *descriptor);

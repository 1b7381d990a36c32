/* The other parts of envfence, which it finds from its own executable. */
#pragma once

#include "base/error.h"

/* Returns the real path, or NULL. */
char *ef_own_file_find(const char *name);

/*
 * Returns a descriptor to execute. These programs run outside the fence, so each has to be a file
 * that only root can have put there.
 */
int ef_own_program_open(const char *name, struct ef_error *error);

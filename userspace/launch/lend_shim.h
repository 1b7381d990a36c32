/* The lend shim: the client of secret_server.h that runs inside the fence. */
#pragma once

#include <stdbool.h>

/* Whether this executable is a copy that `run` made to be a lend shim. */
bool ef_lend_shim_is_this(void);

/* Becomes the program that it was started as. On failure says why, and returns 126 or 127. */
int ef_lend_shim_deliver(char **argv);

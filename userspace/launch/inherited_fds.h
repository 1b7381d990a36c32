#pragma once

#include "base/error.h"

/*
 * Closes the descriptors through which a fenced program could read an environment or leave its
 * fence, since the kernel checks a file only when it is opened. A standard stream becomes
 * /dev/null. Says what it closed.
 */
int ef_descriptors_close_dangerous(struct ef_error *error);

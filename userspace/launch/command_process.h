/* The child of `run`: it has itself put into a new fence, and becomes the command. */
#pragma once

#include "launch/launcher.h"

/*
 * Sends the fence's id on `parent`. If the policy `masks`, it then waits there for the result of
 * ef_mask_session_apply. Returns only on failure, with the status to exit with.
 */
int ef_command_process_run(const struct ef_launcher *launcher, bool masks, int parent);

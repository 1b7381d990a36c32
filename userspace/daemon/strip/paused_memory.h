/* The work on the memory of a paused process, which is stopped and traced: see abi/pause.h. */
#pragma once

#include "abi/pause.h"

/* Asks the `finish_exec` program. Returns an enum ef_pause_state, which is FATAL if that fails. */
int ef_pause_step(int program, struct ef_pause_call *call, enum ef_pause_step step);

/*
 * Does what the kernel asks for in `state`, which `call` has just been told. Returns EF_PAUSE_NONE
 * if the process may now run, and EF_PAUSE_FATAL if it must be killed.
 */
int ef_paused_memory_rewrite(int program, struct ef_pause_call *call, int state);

/*
 * Serves the kernel's strip requests: see abi/pause.h. It has threads of its own, so that an exec
 * never waits for the event loop, and each user has a share of them, so that nobody waits for
 * another user. They use nothing else of the daemon's, and last until it exits.
 */
#pragma once

#include "loader/maps.h"

int ef_tracer_start(const struct ef_guard *guard, struct ef_error *error);

/* Refuses further execs, and gives those under way a moment, since exiting would kill them. */
void ef_tracer_stop(void);

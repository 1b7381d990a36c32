/*
 * The daemon gives out fences and passes on events. It has no part in any verdict: the kernel's
 * maps are the truth, and what it keeps can be rebuilt from them and from the files in
 * EF_RUN_FOLDER.
 *
 * registry/ records the fences and images, state/ the runs and bindings, events/ empties the
 * kernel's ring buffer, requests/ carries out requests, and server/ serves the control socket. Each
 * uses only those named before it, and tells a later one something through a callback that daemon.c
 * connects. strip/ is separate: it overwrites a paused exec's environment where the kernel cannot.
 */
#pragma once

#include "base/error.h"
#include "loader/guard.h"

struct ef_daemon_options {
    struct ef_guard_options guard;
    const char *events_file;  /* or NULL */
    const char *metrics_file; /* or NULL */
};

/* Serves until it is told to stop. */
int ef_daemon_run(const struct ef_daemon_options *options, struct ef_error *error);

/*
 * Removes the guard and all that a daemon has left: cgroups, private folders and files. It needs no
 * daemon, waits a moment for one that is stopping, and works on any release's state.
 */
int ef_daemon_unload(struct ef_error *error);

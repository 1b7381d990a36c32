/*
 * The daemon gives out fences and passes on events. It has no part in any verdict: the kernel's
 * maps are the truth, and what it keeps can be rebuilt from them and from the files in
 * EF_RUN_FOLDER.
 *
 * registry/ keeps the books on fences and images, events/ empties the kernel's ring buffer, and
 * requests/ serves the control socket. Each uses only those named before it. Where one has to tell
 * a later one something, it has a callback, and daemon.c connects the two. strip/ stands
 * apart: it writes to a new program's memory, at the kernel's word, where the kernel cannot.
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

/* Follows the user's changes to files while a run lasts, in a process of its own outside the fence.
 */
#pragma once

#include <sys/types.h>

#include "mask/allowing.h"

struct ef_watched_folder {
    char *path; /* NULL if the watch has gone */
    enum ef_area area;
};

struct ef_watcher {
    struct ef_masks *masks;
    struct ef_brokering *brokering;
    struct ef_allowing *allowing;
    int inotify;
    struct ef_watched_folder *folders; /* by the number of the watch */
    size_t folder_count;
    struct ef_set parents; /* the folders that were asked for with EF_AREA_NONE */
    bool misses_changes;   /* inotify has reached a limit of the user's */
    bool has_been_started;
};

/* From now on the search of `masks` watches each folder before it reads it. */
void ef_watcher_open(struct ef_watcher *watcher, struct ef_allowing *allowing);
void ef_watcher_clear(struct ef_watcher *watcher);

/*
 * Starts the process, and returns its id or -1. It ends when both the caller and the fence have
 * gone. If it was killed, a further call starts one that searches everything anew.
 */
pid_t ef_watcher_start(void *context);

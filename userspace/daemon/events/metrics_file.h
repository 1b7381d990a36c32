/* The file of `daemon --metrics-file`. A write that fails is a warning, and is tried again. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "daemon/loop.h"

struct ef_metrics_file {
    const char *path; /* NULL if there is none */
    void (*fill_status)(void *context, json_t *status);
    void *context;
    struct ef_timer timer;
    struct ef_error fault; /* of the latest write, or "" */
};

void ef_metrics_file_open(struct ef_metrics_file *file, struct sd_event *loop, const char *path,
                          void (*fill_status)(void *context, json_t *status), void *context);

/* Rewrites the file now. */
void ef_metrics_file_write(struct ef_metrics_file *file);
/* Has it rewritten within a second. */
void ef_metrics_file_note_change(struct ef_metrics_file *file);

/* Leaves a file which says that the daemon is down. */
void ef_metrics_file_close(struct ef_metrics_file *file);

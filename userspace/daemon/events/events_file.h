/*
 * The file of `daemon --events-file`. A failure to open or write it is a warning, and is tried
 * again. What the file has missed meanwhile is then counted there as one `lost` event.
 */
#pragma once

#include "base/error.h"
#include "daemon/loop.h"
#include "event/event.h"

struct ef_events_file {
    const char *path; /* NULL if there is none */
    int fd;
    bool must_open;      /* `fd` is not yet the file that is at `path` */
    uint64_t *unwritten; /* violations that the file lacks, and has not been told of */
    uint64_t unwritten_in_memory;
    struct ef_timer retry;
    struct ef_error fault; /* "" while all is well */
};

void ef_events_file_open(struct ef_events_file *file, struct sd_event *loop, const char *path);
void ef_events_file_close(struct ef_events_file *file);

/* For after the file was rotated. Until that succeeds, the old one stays in use. */
void ef_events_file_reopen(struct ef_events_file *file);

/* `line` is the event's text. */
void ef_events_file_write(struct ef_events_file *file, const struct ef_event *event,
                          const char *line);

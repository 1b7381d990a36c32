/* Makes a `skipped` event when the kernel may have skipped a whole check, on hosts where it can. */
#pragma once

#include "daemon/events/drain.h"
#include "loader/maps.h"

/* A zeroed one may be closed. */
struct ef_skip_watch {
    const struct ef_guard *guard;
    ef_drain_publish *publish;
    void *context;
    struct ef_timer timer;
    struct ef_skips seen;
    bool could_write; /* tells the set of programs that `seen` belongs to */
};

void ef_skip_watch_open(struct ef_skip_watch *watch, struct sd_event *loop,
                        const struct ef_guard *guard, ef_drain_publish *publish, void *context);
void ef_skip_watch_close(struct ef_skip_watch *watch);

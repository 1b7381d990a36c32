/*
 * Empties the kernel's ring buffer: its notices go to the registry, and its events to a callback.
 */
#pragma once

#include "daemon/loop.h"
#include "daemon/registry/registry.h"
#include "event/event.h"

/* `fence` is 0 for a loss that belongs to none. */
typedef void ef_drain_publish(void *context, uint64_t fence, const struct ef_event *event);

/* A zeroed one may be closed. */
struct ef_drain {
    struct ef_registry *registry;
    ef_drain_publish *publish;
    void *context;
    struct ring_buffer *ring;
    void *positions; /* the ring's first two pages: libbpf 1.1 does not tell how full it is */
    struct sd_event_source *readable;
    struct ef_timer settle;
    size_t budget;
    int64_t clock_offset;
    uint64_t drops_seen;
};

int ef_drain_open(struct ef_drain *drain, struct sd_event *loop, struct ef_registry *registry,
                  ef_drain_publish *publish, void *context, struct ef_error *error);
void ef_drain_close(struct ef_drain *drain);

/*
 * Handles every record that is queued now, and reports what was dropped. Any fence may be retired.
 */
void ef_drain_all(struct ef_drain *drain);

/* Publishes a `lost` event, unless `count` is 0. `entry` is NULL for a loss that is no fence's. */
void ef_drain_report_lost(struct ef_drain *drain, const struct ef_fence_entry *entry,
                          uint64_t count);

/* Decides who may ask for what, and hands each request to the part that carries it out. */
#pragma once

#include <jansson.h>

#include "daemon/events/drain.h"
#include "daemon/events/events_file.h"
#include "daemon/events/history.h"
#include "daemon/events/metrics_file.h"
#include "daemon/requests/peer.h"
#include "daemon/state/bound.h"
#include "daemon/state/runs.h"

/* The parts that requests are carried out with. */
struct ef_services {
    struct sd_event *loop;
    struct ef_registry *registry;
    struct ef_runs *runs;
    struct ef_bound *bound;
    struct ef_drain *drain;
    struct ef_history *history;
    const struct ef_events_file *events_file;
    const struct ef_metrics_file *metrics_file;
};

struct ef_reply {
    json_t *answer;
    uint64_t awaited; /* if not 0, the answer waits for this fence's private folders to go */
    bool streams;     /* events follow the answer */
    bool follows;
    struct ef_view view;
};

struct ef_reply ef_dispatch(const struct ef_services *services, const struct ef_peer *peer,
                            const void *bytes, size_t size);

/* Fills in the whole object of `status --json`, as `user` may see it. */
void ef_dispatch_status(const struct ef_services *services, uid_t user, bool outsiders,
                        json_t *status);

json_t *ef_dispatch_refusal(const struct ef_error *error);

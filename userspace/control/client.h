/* The client of the daemon's control socket. request.h describes the protocol. */
#pragma once

#include <stdio.h>

#include "control/request.h"
#include "event/event.h"

struct ef_client {
    FILE *stream;
    char *line;
    size_t capacity;
};

void ef_client_close(struct ef_client *client);

/*
 * Connects, sends a request and reads the answer, which the caller then owns. `fields`, which is
 * consumed, `image` and `answer` may be NULL. Yields -ECONNREFUSED if there is no daemon, and
 * -EINVAL if it found a policy bad.
 */
int ef_client_ask(struct ef_client *client, enum ef_verb verb, json_t *fields,
                  const struct ef_image *image, json_t **answer, struct ef_error *error);

/* The same on a connection of its own. */
int ef_daemon_ask(enum ef_verb verb, json_t *fields, const struct ef_image *image, json_t **answer,
                  struct ef_error *error);

/*
 * Asks for events and hands each to `visit`, until they end or it returns an error. `fields` is
 * consumed.
 */
int ef_daemon_events(json_t *fields, ef_event_visitor *visit, void *context,
                     struct ef_error *error);

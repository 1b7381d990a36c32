/* An event to and from the JSON object of docs/events.md. */
#pragma once

#include "base/error.h"
#include "event/event.h"

json_t *ef_event_to_json(const struct ef_event *event);
/* The same as compact text, with a newline after it. */
char *ef_event_to_line(const struct ef_event *event);

/*
 * Fails with -EINVAL if the kind, or a word such as the action, is not one of docs/events.md. Any
 * other field that is missing is left empty. The strings must be escaped already; saved.c ensures
 * that for a file.
 */
int ef_event_from_json(json_t *object, struct ef_event **event, struct ef_error *error);

struct ef_event *ef_event_copy(const struct ef_event *event);

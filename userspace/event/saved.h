/* Events from a file, for `learn --from` and `why --from`. */
#pragma once

#include "base/error.h"
#include "event/event.h"

/*
 * As ef_daemon_events, for what `events --json` or the daemon's events file holds, also after jq
 * has indented it or made an array of it. "-" is standard input. Nothing in the file is trusted:
 * each event that `visit` gets is whole, and has its strings escaped.
 */
int ef_saved_events_read(const char *path, ef_event_visitor *visit, void *context,
                         struct ef_error *error);

/* The request of `run`: a fence around the process that asks. */
#pragma once

#include "control/request.h"
#include "daemon/requests/peer.h"
#include "daemon/state/runs.h"

int ef_start_run(struct ef_runs *runs, const struct ef_peer *peer, const struct ef_request *request,
                 json_t *answer, struct ef_error *error);

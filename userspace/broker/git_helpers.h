#pragma once

#include <jansson.h>

#include "broker/client.h"

/* Answers git's question for a host's log-in with a stand-in: see calls.c. */
char *ef_git_helpers_serve(struct ef_client_connection *client, const json_t *settings,
                           const json_t *call);

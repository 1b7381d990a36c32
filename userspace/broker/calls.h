/* Serves the calls of routes/protocol.h. */
#pragma once

#include <jansson.h>

#include "broker/client.h"

void ef_call_serve(struct ef_client_connection *client, const json_t *settings);

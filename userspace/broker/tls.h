#pragma once

#include <jansson.h>

#include "broker/client.h"

/* Takes the client's TLS handshake as `host`, with a certificate from the run's CA. */
bool ef_tls_accept(struct ef_client_connection *client, const json_t *settings, const char *host);

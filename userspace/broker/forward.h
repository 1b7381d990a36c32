/* Sends one request on, and streams the answer back. */
#pragma once

#include "broker/scrub.h"
#include "broker/upstream.h"

/*
 * If the scrubber has any secret, the answer is decompressed and goes through it. Returns whether
 * the client's connection can take another request.
 */
bool ef_forward(CURL *curl, struct ef_http_request *request, struct ef_scrubber *scrubber);

/* For a request that upgrades to another protocol, and carries no secret. */
void ef_forward_upgrade(CURL *curl, struct ef_http_request *request);

/* Puts the real secrets in the place of the stand-ins in a request's credential headers. */
#pragma once

#include <jansson.h>

#include "broker/request.h"
#include "broker/scrub.h"

/*
 * Adds what it has put in to the scrubber, which stays empty if the request has no stand-in.
 * Returns NULL, or a sentence that refuses the request, which the caller frees.
 */
char *ef_swap_secrets(const json_t *settings, struct ef_http_request *request,
                      struct ef_scrubber *scrubber);

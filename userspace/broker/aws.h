/* A client of AWS sends no secret, but signs with it. This signs its request again, by SigV4. */
#pragma once

#include <jansson.h>

#include "broker/request.h"
#include "broker/scrub.h"

bool ef_aws_is_signed(const struct ef_http_request *request);

/* As ef_swap_secrets. */
char *ef_aws_sign_again(const json_t *settings, const json_t *credentials,
                        struct ef_http_request *request, struct ef_scrubber *scrubber);

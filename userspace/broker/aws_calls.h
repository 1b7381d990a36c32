#pragma once

#include "broker/request.h"

/*
 * Whether a call of this service of AWS would return a credential. It goes by the call's name, as
 * AWS has too many to list. Unless the service is S3, the body must be held.
 */
bool ef_aws_call_mints(const struct ef_http_request *request, const char *service);

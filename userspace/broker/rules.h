/* Whether a secret may go with a request, by the lists of `send` lines. */
#pragma once

#include <jansson.h>

#include "broker/request.h"

/*
 * Returns NULL if it may. Otherwise returns a sentence for the user, which the caller frees. The
 * body of a GraphQL request is read for this.
 */
char *ef_rules_judge(const json_t *settings, const json_t *credential,
                     struct ef_http_request *request);

/* Whether the credential has a route to this server, for this service or, if that is NULL, any. */
const json_t *ef_rules_find_route(const json_t *credential, const char *service,
                                  const struct ef_origin_server *server);

/* Returns a sentence that tells how to allow a target, with a blank before it; or "". */
char *ef_rules_remedy(const json_t *settings, const char *subject, const char *target);

/* A route says where a secret may go: a service, and the base of that service's URLs at one host.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/*
 * Returns the URL that `text` starts with as a target, with no log-in and no final slash; or NULL.
 * With no scheme it is https.
 */
char *ef_route_base(const char *text, bool keeps_path);

void ef_routes_add(json_t *routes, const char *service, const char *url, bool keeps_path);

/* Adds git at this URL's host, and the API if that is GitHub's or GitLab's. `service` may tell. */
void ef_routes_add_forge(json_t *routes, const char *url, const char *service);

/* Adds the hosts of the one provider that has this token's prefix. */
void ef_routes_add_provider(json_t *routes, const char *token, bool is_projects_own);

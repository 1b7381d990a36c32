/* The broker's own connections, by libcurl, which obeys the user's proxy variables. */
#pragma once

#include <curl/curl.h>

#include "broker/request.h"

/*
 * Readies a handle for this URL, with the CAs that the user trusts. It follows no redirect.
 * Resetting it keeps its connection.
 */
void ef_upstream_prepare(CURL *curl, const struct ef_origin_server *server, const char *target);

/* Joins the client to the server, with TLS towards the server unless that is plain. Returns the
 * fault. */
CURLcode ef_upstream_connect(CURL *curl, const struct ef_origin_server *server);

/* Sends `first`, and then copies bytes both ways until the server ends. */
void ef_upstream_relay(CURL *curl, struct ef_client_connection *client, const char *first);

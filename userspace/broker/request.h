/*
 * Reads a client's request with http-parser. None of its framing goes upstream: libcurl writes the
 * request anew, so the server cannot take other bytes for a request than the broker did.
 */
#pragma once

#include <http_parser.h>

#include "base/strings.h"
#include "broker/client.h"
#include "policy/target.h"

#define EF_REQUEST_HEAD_MAX (64U << 10)
#define EF_REQUEST_HEADERS_MAX 200

/* Where a request goes. */
struct ef_origin_server {
    bool is_plain;
    char host[EF_HOST_SIZE]; /* in lower case; an IPv6 address is in brackets */
    unsigned port;
};

/* It starts zeroed. */
struct ef_http_request {
    struct ef_client_connection *client;
    http_parser parser;
    const char *method;
    char *url;          /* as it was sent */
    const char *target; /* its path and query; "" for CONNECT */
    struct ef_origin_server server;
    struct ef_strings names; /* of the headers */
    struct ef_strings values;
    bool has_body;
    int64_t body_size; /* -1 if it comes in chunks */
    bool expects_continue;
    bool keeps_alive;
    bool is_complete; /* all of its body has been read */
    /* A body that had to be read to judge the request. */
    char *held;
    size_t held_size;
    /* The parser's state. */
    bool has_head;
    bool is_in_value;
    const char *piece; /* of the body, which has not been taken yet */
    size_t piece_size;
};

void ef_http_request_clear(struct ef_http_request *request);

/*
 * Reads up to the body. `tunnel` is the server that the connection was made for, or NULL while the
 * client talks to the proxy. Returns 0; -1 if the client has left or is idle; or else an HTTP
 * status, with the reason in `fault`.
 */
int ef_http_request_read(struct ef_http_request *request, struct ef_client_connection *client,
                         const struct ef_origin_server *tunnel, const char **fault);

/* Returns the value of the first such header, or NULL. */
const char *ef_http_request_header(const struct ef_http_request *request, const char *name);
/* Takes over `value`. */
void ef_http_request_set_header(struct ef_http_request *request, const char *name, char *value);

/* Returns the number of bytes, 0 at the end, or -1 if the body is broken. */
ssize_t ef_http_request_read_body(struct ef_http_request *request, char *bytes, size_t size);

/* Reads all of it into `held`, from where it can still be read. Returns false if it is larger. */
bool ef_http_request_hold_body(struct ef_http_request *request, size_t limit);

#include "broker/request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define IDLE_SECONDS 300 /* before a request, and within a body */
#define HEAD_SECONDS 20
#define NAME_BYTES EF_HOST_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZ!#$%&'*+^`|~"

void ef_http_request_clear(struct ef_http_request *request)
{
    free(request->url);
    free(request->held);
    ef_strings_clear(&request->names);
    ef_strings_clear(&request->values);
}

static void append(char **text, const char *bytes, size_t size)
{
    size_t length = *text ? strlen(*text) : 0;

    *text = ef_resize(*text, length + size + 1, 1);
    *(char *)mempcpy(*text + length, bytes, size) = '\0';
}

static int on_url(http_parser *parser, const char *bytes, size_t size)
{
    append(&((struct ef_http_request *)parser->data)->url, bytes, size);
    return 0;
}

/* Trailers are dropped. */
static int on_name(http_parser *parser, const char *bytes, size_t size)
{
    struct ef_http_request *request = parser->data;

    if (request->has_head)
        return 0;
    if (request->is_in_value || request->names.count == 0) {
        ef_strings_add(&request->names, "");
        ef_strings_add(&request->values, "");
    }
    request->is_in_value = false;
    append(&request->names.items[request->names.count - 1], bytes, size);
    return request->names.count > EF_REQUEST_HEADERS_MAX;
}

static int on_value(http_parser *parser, const char *bytes, size_t size)
{
    struct ef_http_request *request = parser->data;

    if (request->has_head)
        return 0;
    request->is_in_value = true;
    append(&request->values.items[request->values.count - 1], bytes, size);
    return memchr(bytes, '\0', size) || memchr(bytes, '\r', size) || memchr(bytes, '\n', size);
}

/* Each of these three pauses the parser, so that the caller takes a request piece by piece. */
static int on_head(http_parser *parser)
{
    struct ef_http_request *request = parser->data;

    request->has_head = true;
    request->body_size = parser->flags & F_CHUNKED ? -1
                         : parser->flags & F_CONTENTLENGTH
                             ? (int64_t)(parser->content_length & INT64_MAX)
                             : 0;
    request->has_body = (parser->flags & (F_CHUNKED | F_CONTENTLENGTH)) != 0;
    request->keeps_alive = http_should_keep_alive(parser) && parser->http_minor == 1;
    http_parser_pause(parser, true);
    return 0;
}

static int on_body(http_parser *parser, const char *bytes, size_t size)
{
    struct ef_http_request *request = parser->data;

    request->piece = bytes;
    request->piece_size = size;
    http_parser_pause(parser, true);
    return 0;
}

static int on_end(http_parser *parser)
{
    ((struct ef_http_request *)parser->data)->is_complete = true;
    http_parser_pause(parser, true);
    return 0;
}

/* Gives the parser what there is, up to its next pause. Returns false on a fault. */
static bool parse_some(struct ef_http_request *request)
{
    static const http_parser_settings settings = {.on_url = on_url,
                                                  .on_header_field = on_name,
                                                  .on_header_value = on_value,
                                                  .on_headers_complete = on_head,
                                                  .on_body = on_body,
                                                  .on_message_complete = on_end};
    struct ef_client_connection *client = request->client;

    client->start += http_parser_execute(
        &request->parser, &settings, client->buffer + client->start, client->end - client->start);
    if (HTTP_PARSER_ERRNO(&request->parser) == HPE_PAUSED)
        http_parser_pause(&request->parser, false);
    return HTTP_PARSER_ERRNO(&request->parser) == HPE_OK;
}

static size_t count_headers(const struct ef_http_request *request, const char *name)
{
    size_t count = 0;

    for (size_t i = 0; i < request->names.count; i++)
        count += strcasecmp(request->names.items[i], name) == 0;
    return count;
}

const char *ef_http_request_header(const struct ef_http_request *request, const char *name)
{
    for (size_t i = 0; i < request->names.count; i++) {
        if (strcasecmp(request->names.items[i], name) == 0)
            return request->values.items[i];
    }
    return NULL;
}

void ef_http_request_set_header(struct ef_http_request *request, const char *name, char *value)
{
    size_t i = 0;

    while (i < request->names.count && strcasecmp(request->names.items[i], name) != 0)
        i++;
    if (i == request->names.count) {
        ef_strings_add(&request->names, name);
        ef_strings_add(&request->values, "");
    }
    free(request->values.items[i]);
    request->values.items[i] = value;
}

/* Takes HOST[:PORT]. `server` comes with its scheme. */
static bool read_authority(const char *text, size_t length, struct ef_origin_server *server)
{
    EF_FREE char *lower = ef_copy(text, length);

    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);

    size_t host =
        *lower == '[' ? 1 + strspn(lower + 1, "0123456789abcdef:.") : strspn(lower, EF_HOST_BYTES);

    if (*lower == '[' && lower[host++] != ']')
        return false;

    size_t digits = lower[host] == ':' ? strspn(lower + host + 1, "0123456789") : 0;

    if (host == 0 || host >= sizeof(server->host) || digits > 5 ||
        lower[host + (digits ? digits + 1 : 0)])
        return false;
    server->port = digits             ? (unsigned)strtoul(lower + host + 1, NULL, 10)
                   : server->is_plain ? 80
                                      : 443;
    lower[host] = '\0';
    stpcpy(server->host, lower);
    return server->port > 0 && server->port <= 65535;
}

/* Some clients send a proxy an https URL in the open, instead of asking for a tunnel. */
static const char *find_server(struct ef_http_request *request,
                               const struct ef_origin_server *tunnel)
{
    const char *url = request->url;

    request->target = url;
    if (request->parser.method == HTTP_CONNECT) {
        request->target = "";
        return !tunnel && read_authority(url, strlen(url), &request->server)
                   ? NULL
                   : "CONNECT takes HOST:PORT, and only outside a tunnel";
    }
    if (tunnel) {
        request->server = *tunnel;
        return *url == '/' ? NULL : "in a tunnel, a request starts with its path";
    }
    request->server.is_plain = strncasecmp(url, "http://", strlen("http://")) == 0;
    if (!request->server.is_plain && strncasecmp(url, "https://", strlen("https://")) != 0)
        return "this is a proxy, so a request starts with a whole URL";
    url = strchr(url, '/') + 2;
    request->target = *strchrnul(url, '/') ? strchr(url, '/') : "/";
    return read_authority(url, strcspn(url, "/"), &request->server) ? NULL
                                                                    : "its URL has no valid host";
}

static const char *check_headers(struct ef_http_request *request)
{
    const char *coding = ef_http_request_header(request, "Transfer-Encoding");
    const char *host = ef_http_request_header(request, "Host");
    const char *expected = ef_http_request_header(request, "Expect");
    struct ef_origin_server named = {.is_plain = request->server.is_plain};

    for (size_t i = 0; i < request->names.count; i++) {
        char *value = request->values.items[i];

        for (size_t end = strlen(value); end > 0 && isblank((unsigned char)value[end - 1]);)
            value[--end] = '\0';
        if (request->names.items[i][strspn(request->names.items[i], NAME_BYTES)])
            return "the name of a header has a blank or another stray byte";
    }
    if (coding &&
        (strcasecmp(coding, "chunked") != 0 || count_headers(request, "Transfer-Encoding") > 1 ||
         count_headers(request, "Content-Length") > 0 || request->parser.http_minor == 0))
        return "the length of its body is ambiguous";
    request->expects_continue = expected && strcasecmp(expected, "100-continue") == 0;
    if (request->parser.method == HTTP_CONNECT)
        return request->body_size == 0 ? NULL : "CONNECT takes no body";
    if (host &&
        (count_headers(request, "Host") > 1 || !read_authority(host, strlen(host), &named) ||
         strcmp(named.host, request->server.host) != 0 || named.port != request->server.port))
        return "its Host header names another server than its connection does";
    return NULL;
}

int ef_http_request_read(struct ef_http_request *request, struct ef_client_connection *client,
                         const struct ef_origin_server *tunnel, const char **fault)
{
    request->client = client;
    http_parser_init(&request->parser, HTTP_REQUEST);
    request->parser.data = request;
    ef_client_set_patience(client, tunnel ? IDLE_SECONDS : HEAD_SECONDS * 3);
    if (!ef_client_fill(client))
        return -1;

    time_t deadline = time(NULL) + HEAD_SECONDS;

    for (size_t size = 0; !request->has_head;) {
        if (client->start == client->end)
            ef_client_set_patience(client, HEAD_SECONDS);
        *fault = "its headers did not all arrive within 20 s";
        if (time(NULL) > deadline || !ef_client_fill(client))
            return 408;

        size_t start = client->start;
        bool is_sound = parse_some(request);

        size += client->start - start;
        *fault = "its headers are larger than 64 KiB, or more than 200";
        if (size > EF_REQUEST_HEAD_MAX || request->names.count > EF_REQUEST_HEADERS_MAX)
            return 431;
        *fault = http_errno_description(HTTP_PARSER_ERRNO(&request->parser));
        if (!is_sound)
            return 400;
    }
    request->method = http_method_str((enum http_method)request->parser.method);
    *fault = request->parser.http_major != 1 || !request->url ? "it is not HTTP/1"
                                                              : find_server(request, tunnel);
    *fault = *fault ? *fault : check_headers(request);
    if (*fault)
        return 400;
    /* The parser has paused before the last byte of the headers. */
    if (!parse_some(request)) {
        *fault = http_errno_description(HTTP_PARSER_ERRNO(&request->parser));
        return 400;
    }
    if (request->has_body)
        ef_client_set_patience(client, IDLE_SECONDS);
    return 0;
}

ssize_t ef_http_request_read_body(struct ef_http_request *request, char *bytes, size_t size)
{
    if (request->expects_continue && !request->is_complete)
        ef_client_write_text(request->client, "HTTP/1.1 100 Continue\r\n\r\n");
    request->expects_continue = false;
    while (request->piece_size == 0 && !request->is_complete) {
        if (!ef_client_fill(request->client) || !parse_some(request))
            return -1;
    }
    size = size < request->piece_size ? size : request->piece_size;
    if (size > 0) {
        memcpy(bytes, request->piece, size);
        request->piece += size;
        request->piece_size -= size;
    }
    /* libcurl asks for no more than the stated length, which leaves the parser one step to take. */
    if (request->piece_size == 0 && !request->is_complete && request->body_size > 0 &&
        request->parser.content_length == 0 && !parse_some(request))
        return -1;
    return (ssize_t)size;
}

bool ef_http_request_hold_body(struct ef_http_request *request, size_t limit)
{
    ssize_t got = 0;

    if (request->held)
        return true;
    if (request->body_size > (int64_t)limit)
        return false;

    EF_FREE char *bytes = NULL;
    size_t size = 0;

    do {
        bytes = ef_resize(bytes, size + EF_CLIENT_BUFFER_SIZE + 1, 1);
        got = ef_http_request_read_body(request, bytes + size, EF_CLIENT_BUFFER_SIZE);
        size += got > 0 ? (size_t)got : 0;
    } while (got > 0 && size <= limit);
    if (got != 0)
        return false;
    bytes[size] = '\0';
    request->piece = request->held = EF_TAKE(bytes);
    request->piece_size = request->held_size = size;
    request->body_size = (int64_t)size;
    return true;
}

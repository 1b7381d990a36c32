#include "broker/connection.h"

#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "base/descriptor.h"
#include "base/escape.h"
#include "base/json.h"
#include "broker/answer.h"
#include "broker/calls.h"
#include "broker/forward.h"
#include "broker/settings.h"
#include "broker/swap.h"
#include "broker/tls.h"
#include "host/cgroup.h"
#include "host/socket_owner.h"
#include "routes/protocol.h"

static int has_id(const struct ef_cgroup *cgroup, void *id)
{
    return cgroup->id == *(uint64_t *)id ? -EEXIST : 0;
}

/* Every user can reach a port of the loopback. A nested run lies in a cgroup below the fence's. */
static bool comes_from_fence(int fd)
{
    json_auto_t *settings = ef_settings_get();
    struct sockaddr_in theirs = {0};
    struct sockaddr_in ours = {0};

    if (getpeername(fd, (struct sockaddr *)&theirs, &(socklen_t){sizeof(theirs)}) < 0 ||
        getsockname(fd, (struct sockaddr *)&ours, &(socklen_t){sizeof(ours)}) < 0)
        return false;

    uint64_t fence = (uint64_t)ef_json_number(settings, "fence");
    uint64_t id = ef_socket_find_cgroup(&theirs, &ours);

    if (id == 0 || id == fence)
        return id != 0;

    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
    EF_FREE char *path = ef_unescape(ef_json_string(settings, "cgroup"));
    EF_CLOSE int mount = ef_cgroup_open_mount(&(struct ef_error){0});

    return path && ef_cgroup_open(mount, path, &cgroup) == 0 && cgroup.id == fence &&
           ef_cgroup_walk(&cgroup, 8, has_id, &id) == -EEXIST;
}

static void refuse(const struct ef_http_request *request, int status, const char *sentence)
{
    ef_answer_report(sentence);
    ef_answer_send(request->client, status, ef_http_request_header(request, "Accept"), sentence);
}

static bool serve_request(CURL *curl, const json_t *settings, struct ef_http_request *request)
{
    EF_AUTO(ef_scrubber_clear) struct ef_scrubber scrubber = {0};
    EF_FREE char *refusal = ef_swap_secrets(settings, request, &scrubber);

    if (refusal)
        refuse(request, 403, refusal);
    else if (request->parser.upgrade && request->is_complete && !request->has_body)
        ef_forward_upgrade(curl, request);
    else
        return ef_forward(curl, request, &scrubber);
    return false;
}

/* Returns whether the client's TLS has been ended here, so that its requests can now be read. */
static bool serve_connect(CURL *curl, const json_t *settings, struct ef_http_request *request)
{
    static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    struct ef_client_connection *client = request->client;
    struct ef_origin_server server = request->server;

    if (server.port == EF_CALL_PORT) {
        if (ef_client_write_text(client, established))
            ef_call_serve(client, settings);
        return false;
    }
    if (ef_settings_intercept(settings, server.host, server.port))
        return client->start == client->end && ef_client_write_text(client, established) &&
               ef_tls_accept(client, settings, server.host);
    server.is_plain = true;

    CURLcode result = ef_upstream_connect(curl, &server);
    EF_FREE char *fault =
        ef_format("%s cannot be reached: %s.", server.host, curl_easy_strerror(result));

    if (result != CURLE_OK)
        ef_answer_send(client, 502, NULL, fault);
    else if (ef_client_write_text(client, established))
        ef_upstream_relay(curl, client, "");
    return false;
}

static void serve_requests(CURL *curl, struct ef_client_connection *client)
{
    struct ef_origin_server tunnel;

    for (bool goes_on = true; goes_on;) {
        EF_AUTO(ef_http_request_clear) struct ef_http_request request = {0};
        const char *fault = NULL;
        int status = ef_http_request_read(&request, client, client->tls ? &tunnel : NULL, &fault);

        if (status > 0) {
            EF_FREE char *sentence = ef_format("A request was not sent on: %s.", fault);

            refuse(&request, status, sentence);
        }
        if (status != 0)
            return;

        json_auto_t *settings = ef_settings_get();

        if (request.parser.method == HTTP_CONNECT) {
            tunnel = request.server;
            goes_on = serve_connect(curl, settings, &request);
        } else {
            goes_on = serve_request(curl, settings, &request);
        }
    }
}

void ef_connection_serve(int fd)
{
    EF_FREE struct ef_client_connection *client = ef_alloc(1, sizeof(*client));
    CURL *curl = comes_from_fence(fd) ? curl_easy_init() : NULL;

    client->fd = fd;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (curl)
        serve_requests(curl, client);
    else
        ef_answer_send(client, 403, NULL,
                       "This broker serves only the processes of its own fence.");
    curl_easy_cleanup(curl);
    ef_client_connection_close(client);
}

/* Any bytes as a client's request, as GraphQL, and as an answer that is scrubbed in two pieces. */
#include <sys/socket.h>
#include <unistd.h>

#include "broker/graphql.h"
#include "broker/rules.h"
#include "broker/scrub.h"
#include "fuzz.h"

#define SECRET "pl4nted-pl4nted/7f"

static void judge(struct ef_http_request *request)
{
    json_auto_t *credential = json_pack("{s:[s, s, s]}", "targets", "GET a.example/open/*",
                                        "QUERY a.example/graphql", "MUTATION a.example/graphql/ok");
    EF_FREE char *refusal = ef_rules_judge(NULL, credential, request);
    EF_FREE char *path = ef_copy(request->target, strcspn(request->target, "?"));

    if (refusal)
        return;
    assert(strcmp(request->server.host, "a.example") == 0 && request->server.port == 443);
    assert(strncmp(path, "/open", strlen("/open")) == 0 || strcmp(path, "/graphql") == 0);
    assert(!strstr(path, "/../") && !strcasestr(path, "/%2e%2e/"));
}

static void read_request(const uint8_t *data, size_t size)
{
    EF_FREE struct ef_client_connection *client = ef_alloc(1, sizeof(*client));
    EF_AUTO(ef_http_request_clear) struct ef_http_request request = {0};
    const char *fault = NULL;
    int ends[2];

    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    assert(write(ends[1], data, size) == (ssize_t)size && shutdown(ends[1], SHUT_WR) == 0);
    client->fd = ends[0];
    if (ef_http_request_read(&request, client, NULL, &fault) == 0) {
        for (size_t i = 0; i < request.names.count; i++)
            assert(!strpbrk(request.names.items[i], "\r\n :") &&
                   !strpbrk(request.values.items[i], "\r\n"));
        assert(!strpbrk(request.target, "\r\n "));
        judge(&request);
        ef_http_request_hold_body(&request, EF_GRAPHQL_SIZE_MAX);
    }
    close(ends[0]);
    close(ends[1]);
}

static char *scrub(const char *text, size_t cut)
{
    EF_AUTO(ef_scrubber_clear) struct ef_scrubber scrubber = {0};
    char *scrubbed = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&scrubbed, &size);

    ef_scrubber_add(&scrubber, SECRET, "stand-in");
    ef_scrubber_add_field(&scrubber, "runners_token");
    ef_scrubber_feed(&scrubber, text, cut, false, out);
    ef_scrubber_feed(&scrubber, text + cut, strlen(text) - cut, true, out);
    fclose(out);
    return scrubbed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    EF_AUTO(ef_strings_clear) struct ef_strings mutations = {0};
    EF_FREE char *text = ef_copy((const char *)data, size);
    EF_FREE char *whole = scrub(text, 0);
    EF_FREE char *in_pieces = scrub(text, size > 0 ? data[0] * strlen(text) / 256 : 0);

    assert(!strstr(whole, SECRET) && strcmp(whole, in_pieces) == 0);
    ef_graphql_read(text, size, &mutations);
    read_request(data, size);
    return 0;
}

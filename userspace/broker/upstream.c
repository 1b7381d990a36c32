#include "broker/upstream.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/json.h"
#include "broker/settings.h"

#define CONNECT_SECONDS 60
#define PIECE_SIZE (64U << 10)

static X509_STORE *trusted;

/* libcurl would read the CAs for each connection, into a megabyte of its own. */
static void read_trusted(void)
{
    EF_AUTO(ef_strings_clear) struct ef_strings roots = {0};
    json_auto_t *settings = ef_settings_get();

    trusted = X509_STORE_new();
    X509_STORE_set_default_paths(trusted);
    X509_STORE_set_flags(trusted, X509_V_FLAG_PARTIAL_CHAIN);
    ef_json_read_texts(json_object_get(settings, "roots"), &roots);
    for (size_t i = 0; i < roots.count; i++)
        X509_STORE_load_file(trusted, roots.items[i]);
}

static CURLcode use_trusted(CURL *curl, void *context, void *unused)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    (void)curl;
    (void)unused;
    pthread_once(&once, read_trusted);
    SSL_CTX_set1_cert_store(context, trusted);
    return CURLE_OK;
}

void ef_upstream_prepare(CURL *curl, const struct ef_origin_server *server, const char *target)
{
    EF_FREE char *url = ef_format("http%s://%s:%u%s", server->is_plain ? "" : "s", server->host,
                                  server->port, target);

    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, use_trusted);
}

CURLcode ef_upstream_connect(CURL *curl, const struct ef_origin_server *server)
{
    ef_upstream_prepare(curl, server, "/");
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, 1L);
    /* A tunnel carries the client's own TLS, so the proxy for it is that of https. */
    if (server->is_plain && getenv("https_proxy"))
        curl_easy_setopt(curl, CURLOPT_PROXY, getenv("https_proxy"));
    return curl_easy_perform(curl);
}

/* Returns false once the server has ended, or the client takes no more. */
static bool copy_to_client(CURL *curl, const struct ef_client_connection *client)
{
    char bytes[PIECE_SIZE];
    size_t size = 0;
    CURLcode result = CURLE_OK;

    while ((result = curl_easy_recv(curl, bytes, sizeof(bytes), &size)) == CURLE_OK && size > 0) {
        if (!ef_client_write(client, bytes, size))
            return false;
    }
    return result == CURLE_AGAIN;
}

/* While the server takes no more, it may be waiting for us to read. */
static bool send_all(CURL *curl, int server, const struct ef_client_connection *client,
                     const char *bytes, size_t size)
{
    for (size_t done = 0, sent = 0; done < size; done += sent, sent = 0) {
        CURLcode result = curl_easy_send(curl, bytes + done, size - done, &sent);

        if (result == CURLE_AGAIN)
            poll(&(struct pollfd){.fd = server, .events = POLLIN | POLLOUT}, 1, -1);
        if (result != CURLE_OK && (result != CURLE_AGAIN || !copy_to_client(curl, client)))
            return false;
    }
    return true;
}

void ef_upstream_relay(CURL *curl, struct ef_client_connection *client, const char *first)
{
    curl_socket_t server = CURL_SOCKET_BAD;
    bool is_sending = true;

    curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &server);
    if (!send_all(curl, server, client, first, strlen(first)))
        return;
    while (copy_to_client(curl, client)) {
        struct pollfd waits[] = {{.fd = server, .events = POLLIN},
                                 {.fd = client->fd, .events = is_sending ? POLLIN : 0}};
        bool has_bytes = is_sending && (client->start < client->end ||
                                        (client->tls && SSL_has_pending(client->tls)));

        /* A client that has only stopped sending still gets the rest, unless the server is silent.
         */
        if (!has_bytes &&
            poll(waits, EF_COUNT(waits), is_sending ? -1 : CONNECT_SECONDS * 1000) <= 0)
            return;
        if (!has_bytes && !waits[1].revents)
            continue;
        if (!is_sending)
            return;
        is_sending = ef_client_fill(client);
        if (!is_sending)
            shutdown(server, SHUT_WR);
        else if (!send_all(curl, server, client, client->buffer + client->start,
                           client->end - client->start))
            return;
        client->start = client->end;
    }
}

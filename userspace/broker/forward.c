#include "broker/forward.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "broker/answer.h"

#define PIECE_SIZE (128L << 10)
#define SIZE_LINE_FORMAT "%08zx\r\n"
#define SIZE_LINE_LENGTH 10

struct exchange {
    CURL *curl;
    struct ef_http_request *request;
    struct ef_scrubber *scrubber; /* NULL if no secret was sent */
    bool has_head;                /* the client has been sent it, or will be with the first piece */
    bool is_chunked;
    bool has_broken_body;
    time_t checked; /* when the client was last seen to be there */
    FILE *out;      /* what is to be written to the client next */
    char *bytes;
    size_t size;
};

static bool is_among(const char *name, const char *const *names)
{
    for (; *names; names++) {
        if (strcasecmp(name, *names) == 0)
            return true;
    }
    return false;
}

/* These are about one connection, or one way to frame a body. */
static bool is_for_one_hop(const char *name)
{
    static const char *const names[] = {"Connection",
                                        "Keep-Alive",
                                        "Proxy-Connection",
                                        "Proxy-Authorization",
                                        "TE",
                                        "Trailer",
                                        "Transfer-Encoding",
                                        "Upgrade",
                                        "Content-Length",
                                        "Expect",
                                        "Alt-Svc",
                                        NULL};

    return is_among(name, names);
}

static struct curl_slist *list_headers(const struct exchange *exchange)
{
    const struct ef_http_request *request = exchange->request;
    struct curl_slist *list = curl_slist_append(NULL, "Expect:");

    if (!ef_http_request_header(request, "Accept"))
        list = curl_slist_append(list, "Accept:");
    for (size_t i = 0; i < request->names.count; i++) {
        const char *name = request->names.items[i];
        const char *value = request->values.items[i];
        /* libcurl asks for the compressions that it can undo. */
        bool is_ours = exchange->scrubber && strcasecmp(name, "Accept-Encoding") == 0 &&
                       strcmp(value, "identity") != 0;
        EF_FREE char *line = ef_format(*value ? "%s: %s" : "%s;", name, value);

        if (!is_for_one_hop(name) && !is_ours)
            list = curl_slist_append(list, line);
    }
    return list;
}

static size_t give_body(char *bytes, size_t one, size_t size, void *context)
{
    struct exchange *exchange = context;
    ssize_t got = ef_http_request_read_body(exchange->request, bytes, one * size);

    exchange->has_broken_body = got < 0;
    return got < 0 ? CURL_READFUNC_ABORT : (size_t)got;
}

static bool flush(struct exchange *exchange)
{
    bool is_sent = fflush(exchange->out) == 0 &&
                   ef_client_write(exchange->request->client, exchange->bytes, exchange->size);

    rewind(exchange->out);
    return is_sent;
}

static void write_scrubbed(const struct exchange *exchange, const char *text)
{
    if (exchange->scrubber)
        ef_scrubber_feed(exchange->scrubber, text, strlen(text), true, exchange->out);
    else
        fputs(text, exchange->out);
}

/* Returns whether more is certain to follow at once. */
static bool write_head(struct exchange *exchange, long status)
{
    struct ef_http_request *request = exchange->request;
    bool has_body = strcmp(request->method, "HEAD") != 0 && status != 204 && status != 304;
    curl_off_t length = -1;

    curl_easy_getinfo(exchange->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);

    bool keeps_length = length >= 0 && !(exchange->scrubber && has_body);

    exchange->is_chunked = has_body && !keeps_length && request->parser.http_minor == 1;
    request->keeps_alive &= request->is_complete;
    fprintf(exchange->out, "HTTP/1.1 %ld %s\r\n", status,
            http_status_str((enum http_status)status));
    for (struct curl_header *header = NULL;
         (header = curl_easy_nextheader(exchange->curl, CURLH_HEADER, -1, header));) {
        bool is_undone = exchange->scrubber && strcasecmp(header->name, "Content-Encoding") == 0;
        EF_FREE char *line = ef_format("%s: %.*s\r\n", header->name,
                                       (int)strcspn(header->value, "\r\n"), header->value);

        if (!is_for_one_hop(header->name) && !is_undone)
            write_scrubbed(exchange, line);
    }
    if (keeps_length)
        fprintf(exchange->out, "Content-Length: %" CURL_FORMAT_CURL_OFF_T "\r\n", length);
    fprintf(exchange->out, "%s%s\r\n", exchange->is_chunked ? "Transfer-Encoding: chunked\r\n" : "",
            request->keeps_alive ? "" : "Connection: close\r\n");
    return has_body && length > 0;
}

static size_t take_header(char *line, size_t one, size_t size, void *context)
{
    struct exchange *exchange = context;
    long status = 0;

    curl_easy_getinfo(exchange->curl, CURLINFO_RESPONSE_CODE, &status);
    if (exchange->has_head || status < 200 || (*line != '\r' && *line != '\n'))
        return one * size;
    exchange->has_head = true;
    return write_head(exchange, status) || flush(exchange) ? one * size : 0;
}

/* A chunk's size is known only once it has been scrubbed, so it is written last, with zeroes before
 * it. */
static void write_piece(struct exchange *exchange, const char *bytes, size_t size, bool is_last)
{
    long start = ftell(exchange->out);

    if (exchange->is_chunked)
        fprintf(exchange->out, SIZE_LINE_FORMAT, (size_t)0);
    if (exchange->scrubber)
        ef_scrubber_feed(exchange->scrubber, bytes, size, is_last, exchange->out);
    else
        fwrite(bytes, 1, size, exchange->out);
    if (!exchange->is_chunked)
        return;

    size_t length = (size_t)(ftell(exchange->out) - start) - SIZE_LINE_LENGTH;
    char line[SIZE_LINE_LENGTH * 2];

    if (length == 0) {
        fseek(exchange->out, start, SEEK_SET);
        return;
    }
    fputs("\r\n", exchange->out);
    fflush(exchange->out);
    snprintf(line, sizeof(line), SIZE_LINE_FORMAT, length);
    memcpy(exchange->bytes + start, line, SIZE_LINE_LENGTH);
}

static size_t take_body(char *bytes, size_t one, size_t size, void *context)
{
    write_piece(context, bytes, one * size, false);
    return flush(context) ? one * size : 0;
}

static int check_client(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    struct exchange *exchange = context;
    time_t now = time(NULL);

    (void)(a | b | c | d);
    if (now - exchange->checked < 2)
        return 0;
    exchange->checked = now;
    return exchange->request->is_complete && ef_client_has_left(exchange->request->client);
}

static void set_options(struct exchange *exchange, struct curl_slist *headers)
{
    const struct ef_http_request *request = exchange->request;
    CURL *curl = exchange->curl;

    ef_upstream_prepare(curl, &request->server, request->target);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, PIECE_SIZE);
    if (strcmp(request->method, "HEAD") == 0) {
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    } else if (request->has_body) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->body_size);
    }
    if (exchange->scrubber)
        curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, give_body);
    curl_easy_setopt(curl, CURLOPT_READDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_client);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, exchange);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

static void answer_fault(const struct ef_http_request *request, int status, const char *fault)
{
    EF_FREE char *sentence =
        ef_format("%s %s failed: %s.", request->method, request->server.host, fault);

    ef_answer_send(request->client, status, ef_http_request_header(request, "Accept"), sentence);
}

/* After the head, a fault can be told only by closing the connection before the body's end. */
bool ef_forward(CURL *curl, struct ef_http_request *request, struct ef_scrubber *scrubber)
{
    struct exchange exchange = {curl, request, scrubber->secrets.count > 0 ? scrubber : NULL,
                                .checked = time(NULL)};
    struct curl_slist *headers = list_headers(&exchange);

    exchange.out = ef_open_memstream(&exchange.bytes, &exchange.size);
    set_options(&exchange, headers);

    CURLcode result = curl_easy_perform(curl);
    bool is_whole = result == CURLE_OK && exchange.has_head;

    if (is_whole) {
        write_piece(&exchange, "", 0, true);
        fputs(exchange.is_chunked ? "0\r\n\r\n" : "", exchange.out);
        is_whole = flush(&exchange);
    } else if (exchange.has_broken_body && !exchange.has_head) {
        answer_fault(request, 400, "its body is broken");
    } else if (!exchange.has_head || ftell(exchange.out) > 0) {
        answer_fault(request, 502, curl_easy_strerror(result));
    }
    fclose(exchange.out);
    free(exchange.bytes);
    curl_slist_free_all(headers);
    return is_whole && request->keeps_alive;
}

void ef_forward_upgrade(CURL *curl, struct ef_http_request *request)
{
    EF_AUTO(ef_strings_clear) struct ef_strings lines = {0};
    EF_FREE char *first = ef_format("%s %s HTTP/1.1", request->method, request->target);
    CURLcode result = ef_upstream_connect(curl, &request->server);

    if (result != CURLE_OK) {
        answer_fault(request, 502, curl_easy_strerror(result));
        return;
    }
    ef_strings_add(&lines, first);
    for (size_t i = 0; i < request->names.count; i++) {
        EF_FREE char *line = ef_format("%s: %s", request->names.items[i], request->values.items[i]);

        if (strncasecmp(line, "Proxy-", strlen("Proxy-")) != 0)
            ef_strings_add(&lines, line);
    }
    ef_strings_add(&lines, "\r\n");

    EF_FREE char *head = ef_strings_join(&lines, "\r\n");

    ef_upstream_relay(curl, request->client, head);
}

#include "control/client.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/json.h"
#include "event/json.h"

/* Long, since the first fence with path rules loads programs: a minute on an emulated CPU. */
#define TIMEOUT_SECONDS 180

void ef_client_close(struct ef_client *client)
{
    if (client->stream)
        fclose(client->stream);
    free(client->line);
    *client = (struct ef_client){0};
}

static void set_timeout(int fd, time_t seconds)
{
    const struct timeval limit = {.tv_sec = seconds};

    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

static int connect_to_daemon(struct ef_client *client, struct ef_error *error)
{
    const struct sockaddr_un address = {AF_UNIX, EF_SOCKET_PATH};
    EF_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct ucred peer = {0};

    set_timeout(fd, TIMEOUT_SECONDS);
    if (fd < 0 ||
        TEMP_FAILURE_RETRY(connect(fd, (const struct sockaddr *)&address, sizeof(address))) < 0) {
        if (errno != ENOENT && errno != ECONNREFUSED)
            return ef_fail(error, -errno, "cannot reach the daemon at " EF_SOCKET_PATH ": %m");
        return ef_fail(error, -ECONNREFUSED,
                       "the daemon is not running; start it as root, with `systemctl start "
                       "envfence` or `envfence daemon`");
    }
    /* In a user namespace the host's root is not mapped, and shows as the overflow uid, 65534. */
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) < 0 ||
        (peer.uid != 0 && peer.uid != 65534))
        return ef_fail(error, -EPERM, "what answers at " EF_SOCKET_PATH " is not run by root");
    client->stream = fdopen(fd, "r");
    if (!client->stream)
        return ef_fail(error, -errno, "cannot read from the daemon: %m");
    ef_take_fd(&fd);
    return 0;
}

/* Leaves `*value` NULL for the empty line that ends the events. */
static int read_line(struct ef_client *client, json_t **value, struct ef_error *error)
{
    ssize_t length = 0;

    /* With SO_RCVTIMEO, a read fails with EINTR when the process is stopped and continued. */
    do {
        clearerr(client->stream);
        errno = 0;
        length = getline(&client->line, &client->capacity, client->stream);
    } while (length < 0 && errno == EINTR);

    if (length < 0 && errno == EAGAIN)
        return ef_fail(error, -ETIMEDOUT, "the daemon did not answer within %d s", TIMEOUT_SECONDS);
    if (length <= 0 || client->line[length - 1] != '\n')
        return ef_fail(error, -ECONNRESET, "the daemon closed the connection");
    if (length == 1)
        return 0;
    *value = json_loadb(client->line, (size_t)length, 0, NULL);
    return *value ? 0 : ef_fail(error, -EBADMSG, "the daemon's answer is malformed");
}

static int read_answer(struct ef_client *client, json_t **answer, struct ef_error *error)
{
    json_auto_t *value = NULL;
    int result = read_line(client, &value, error);

    if (result < 0)
        return result;
    if (!value || json_object_get(value, "error"))
        return ef_fail(error, json_is_true(json_object_get(value, "bad_policy")) ? -EINVAL : -EIO,
                       "%s", ef_json_string(value, "error"));
    if (answer)
        *answer = EF_TAKE(value);
    return 0;
}

static bool send_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent =
            TEMP_FAILURE_RETRY(send(fd, (const char *)bytes + done, size - done, MSG_NOSIGNAL));

        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

int ef_client_ask(struct ef_client *client, enum ef_verb verb, json_t *fields,
                  const struct ef_image *image, json_t **answer, struct ef_error *error)
{
    json_auto_t *request = fields ? fields : json_object();
    json_auto_t *greeting = NULL;
    EF_FREE void *bytes = NULL;
    size_t image_size = 0;
    int result = connect_to_daemon(client, error);

    if (result < 0)
        return result;
    json_object_set_new(request, "verb", json_string(ef_verb_name(verb)));
    if (image)
        ef_image_encode(image, &bytes, &image_size);
    result = read_answer(client, &greeting, error);
    if (result < 0)
        return result;
    if (ef_json_number(greeting, "protocol") != EF_PROTOCOL)
        return ef_fail(error, -EPROTO, "the daemon is of another release; restart it");

    EF_FREE char *text = ef_json_line(request);
    size_t json_size = strlen(text);
    const struct ef_request_header header = {EF_PROTOCOL, (uint32_t)json_size, (uint32_t)image_size,
                                             (uint32_t)ef_json_number(greeting, "nonce")};
    int fd = fileno(client->stream);

    /* A failed send is not reported: the daemon has stopped reading, and its answer says why. */
    if (send_all(fd, &header, sizeof(header)) && send_all(fd, text, json_size))
        send_all(fd, bytes, image_size);
    return read_answer(client, answer, error);
}

int ef_daemon_ask(enum ef_verb verb, json_t *fields, const struct ef_image *image, json_t **answer,
                  struct ef_error *error)
{
    EF_AUTO(ef_client_close) struct ef_client client = {0};

    return ef_client_ask(&client, verb, fields, image, answer, error);
}

int ef_daemon_events(json_t *fields, ef_event_visitor *visit, void *context, struct ef_error *error)
{
    EF_AUTO(ef_client_close) struct ef_client client = {0};
    bool follows = json_is_true(json_object_get(fields, "follow"));
    int result = ef_client_ask(&client, EF_VERB_EVENTS, fields, NULL, NULL, error);

    if (result == 0 && follows)
        set_timeout(fileno(client.stream), 0);
    while (result == 0) {
        json_auto_t *object = NULL;

        result = read_line(&client, &object, error);
        if (!object)
            break;

        EF_EVENT struct ef_event *event = NULL;

        result = ef_event_from_json(object, &event, error);
        if (result == 0)
            result = visit(event, context);
    }
    return result;
}

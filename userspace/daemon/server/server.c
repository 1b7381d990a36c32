#include "daemon/server/server.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/json.h"
#include "control/request.h"
#include "daemon/loop.h"
#include "daemon/quota.h"

#define TIME_LIMIT (10 * EF_SECOND) /* to send a request, and again to take the answer */

enum phase {
    PHASE_READING,
    PHASE_WAITING,
    PHASE_WRITING,
    PHASE_STREAMING,
};

struct connection {
    LIST_ENTRY(connection) all;
    struct ef_server *server;
    struct ef_peer peer;
    enum phase phase;
    int fd;
    uint32_t nonce;
    sd_event_source *io;
    sd_event_source *deadline;
    /* The request while it is read, and then what is to be written. */
    char *bytes;
    size_t size;
    size_t done;
    uint64_t awaited;
    struct ef_reader reader;
};

struct ef_server {
    const struct ef_services *services;
    sd_event_source *listener;
    LIST_HEAD(, connection) connections;
};

static void drop(struct connection *connection)
{
    if (connection->phase == PHASE_STREAMING)
        ef_history_leave(&connection->reader);
    LIST_REMOVE(connection, all);
    ef_sd.event_source_disable_unref(connection->io);
    ef_sd.event_source_disable_unref(connection->deadline);
    ef_close(&connection->fd);
    ef_close(&connection->peer.pidfd);
    free(connection->bytes);
    free(connection);
}

static FILE *begin_output(struct connection *connection)
{
    free(EF_TAKE(connection->bytes));
    connection->done = 0;
    return ef_open_memstream(&connection->bytes, &connection->size);
}

static void wake(void *context)
{
    ef_sd.event_source_set_io_events(((struct connection *)context)->io, EPOLLOUT);
}

static void answer(struct connection *connection, const struct ef_reply *reply)
{
    FILE *out = begin_output(connection);

    ef_json_print(reply->answer, out);
    connection->phase = reply->awaited ? PHASE_WAITING : PHASE_WRITING;
    connection->awaited = reply->awaited;
    ef_sd.event_source_set_time(connection->deadline, ef_now() + TIME_LIMIT);
    ef_sd.event_source_set_io_events(connection->io, reply->awaited ? 0 : EPOLLOUT);
    if (reply->streams) {
        connection->phase = PHASE_STREAMING;
        connection->reader = (struct ef_reader){
            .view = reply->view, .follows = reply->follows, .wake = wake, .context = connection};
        ef_history_join(connection->server->services->history, &connection->reader, out);
        ef_sd.event_source_set_enabled(connection->deadline, SD_EVENT_OFF);
    }
    fclose(out);
}

static void refuse(struct connection *connection, const struct ef_error *error)
{
    json_auto_t *refusal = ef_dispatch_refusal(error);

    answer(connection, &(struct ef_reply){.answer = refusal});
}

/* Returns false once there is nothing more to write, for now or for good. */
static bool refill(struct connection *connection)
{
    if (connection->phase != PHASE_STREAMING) {
        drop(connection);
        return false;
    }

    FILE *out = begin_output(connection);
    bool more = ef_history_read(&connection->reader, out);

    if (!more && !connection->reader.follows) {
        ef_history_leave(&connection->reader);
        connection->phase = PHASE_WRITING;
        more = fputc('\n', out) != EOF;
    }
    fclose(out);
    if (!more)
        ef_sd.event_source_set_io_events(connection->io, 0);
    return more;
}

static void write_some(struct connection *connection)
{
    if (connection->done == connection->size && !refill(connection))
        return;

    ssize_t sent = send(connection->fd, connection->bytes + connection->done,
                        connection->size - connection->done, MSG_NOSIGNAL);

    if (sent > 0)
        connection->done += (size_t)sent;
    if ((sent < 0 && errno != EAGAIN) ||
        (connection->done == connection->size && connection->phase == PHASE_WRITING))
        drop(connection);
}

static int check_quota(const struct connection *asking, enum ef_resource resource,
                       struct ef_error *error)
{
    struct ef_usage usage = {.user = asking->peer.credentials.uid};
    const struct connection *connection = NULL;

    LIST_FOREACH (connection, &asking->server->connections, all) {
        if (resource == EF_RESOURCE_CONNECTIONS)
            ef_usage_add(&usage, connection->peer.credentials.uid, 1);
        else if (connection->phase != PHASE_STREAMING)
            ef_usage_add(&usage, connection->peer.credentials.uid, connection->size);
    }
    return ef_usage_check(&usage, resource, error);
}

/* `control` has room for credentials only, so the kernel discards any descriptor that is sent. */
static int receive(struct connection *connection, struct ef_error *error)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(struct ucred))];
    } control = {0};
    struct iovec rest = {connection->bytes + connection->done, connection->size - connection->done};
    struct msghdr message = {.msg_iov = &rest,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof(control)};
    struct ucred sender = {0};
    ssize_t got = recvmsg(connection->fd, &message, 0);

    if (got < 0 && errno == EAGAIN)
        return 0;
    if (got <= 0)
        return ef_fail(error, -EBADMSG, "the request is truncated");
    if (control.header.cmsg_type == SCM_CREDENTIALS)
        memcpy(&sender, CMSG_DATA(&control.header), sizeof(sender));
    if (sender.pid != connection->peer.credentials.pid)
        return ef_fail(error, -EPERM, "a request must come from the process that connected");
    connection->done += (size_t)got;
    return 0;
}

static int take_header(struct connection *connection, struct ef_error *error)
{
    struct ef_request_header header;

    memcpy(&header, connection->bytes, sizeof(header));

    int result = ef_request_size(&header, &connection->size, error);

    if (result == 0 && header.nonce != connection->nonce)
        result = ef_fail(error, -EPROTO, "the request does not repeat the greeting's nonce");
    if (result == 0)
        result = check_quota(connection, EF_RESOURCE_REQUEST_BYTES, error);
    if (result == 0)
        connection->bytes = ef_resize(connection->bytes, connection->size, 1);
    return result;
}

static void read_some(struct connection *connection)
{
    struct ef_error error;
    int result = receive(connection, &error);

    if (result == 0 && connection->done == sizeof(struct ef_request_header) &&
        connection->done == connection->size)
        result = take_header(connection, &error);
    if (result < 0) {
        refuse(connection, &error);
    } else if (connection->done == connection->size) {
        struct ef_reply reply = ef_dispatch(connection->server->services, &connection->peer,
                                            connection->bytes, connection->size);

        answer(connection, &reply);
        json_decref(reply.answer);
        if (connection->phase == PHASE_WRITING)
            write_some(connection);
    }
}

static int on_io(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct connection *connection = context;

    (void)source;
    (void)fd;
    if (events & (EPOLLHUP | EPOLLERR))
        drop(connection);
    else if (connection->phase == PHASE_READING)
        read_some(connection);
    else if (connection->phase != PHASE_WAITING)
        write_some(connection);
    return 0;
}

static void resume(struct connection *connection)
{
    connection->phase = PHASE_WRITING;
    ef_sd.event_source_set_time(connection->deadline, ef_now() + TIME_LIMIT);
    wake(connection);
}

/*
 * Whether the socket is ready, so that the delay is the daemon's. The client then gets more time.
 */
static bool is_kept_waiting(const struct connection *connection)
{
    struct pollfd socket = {.fd = connection->fd,
                            .events = connection->phase == PHASE_READING ? POLLIN : POLLOUT};

    return poll(&socket, 1, 0) > 0;
}

static int on_deadline(sd_event_source *source, uint64_t now, void *context)
{
    struct connection *connection = context;

    (void)now;
    ef_sd.event_source_set_enabled(source, SD_EVENT_ONESHOT);
    if (connection->phase == PHASE_WAITING)
        resume(connection);
    else if (is_kept_waiting(connection))
        ef_sd.event_source_set_time(source, ef_now() + EF_SECOND);
    else if (connection->phase == PHASE_READING)
        refuse(connection, &(struct ef_error){"the request timed out"});
    else
        drop(connection);
    return 0;
}

void ef_server_resume(struct ef_server *server, uint64_t fence)
{
    struct connection *connection = NULL;

    if (!server)
        return;
    LIST_FOREACH (connection, &server->connections, all) {
        if (connection->phase == PHASE_WAITING && connection->awaited == fence)
            resume(connection);
    }
}

static int admit(struct connection *connection, struct ef_error *error)
{
    sd_event *loop = connection->server->services->loop;
    int result = ef_peer_open(connection->fd, &connection->peer);

    if (result < 0)
        return ef_fail(error, result, "cannot identify the caller: %m");
    result = check_quota(connection, EF_RESOURCE_CONNECTIONS, error);
    if (result < 0)
        return result;
    if (getrandom(&connection->nonce, sizeof(connection->nonce), GRND_INSECURE) < 0 ||
        ef_sd.event_add_io(loop, &connection->io, connection->fd, EPOLLIN, on_io, connection) < 0 ||
        ef_sd.event_add_time(loop, &connection->deadline, CLOCK_MONOTONIC, ef_now() + TIME_LIMIT, 0,
                             on_deadline, connection) < 0)
        return ef_fail(error, -ENOMEM, "the daemon cannot take another connection");
    connection->size = sizeof(struct ef_request_header);
    connection->bytes = ef_alloc(connection->size, 1);
    return 0;
}

static int on_listener(sd_event_source *source, int listener, uint32_t events, void *context)
{
    struct ef_server *server = context;
    struct ef_error error;
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

    (void)source;
    (void)events;
    if (fd < 0)
        return 0;

    struct connection *connection = ef_alloc(1, sizeof(*connection));

    *connection = (struct connection){.server = server, .fd = fd};
    LIST_INSERT_HEAD(&server->connections, connection, all);

    int result = admit(connection, &error);
    json_auto_t *greeting = result < 0 ? ef_dispatch_refusal(&error)
                                       : json_pack("{s:i, s:I}", "protocol", EF_PROTOCOL, "nonce",
                                                   (json_int_t)connection->nonce);
    EF_FREE char *line = ef_json_line(greeting);

    /* This cannot block or be cut short: the buffer of a new socket is empty. */
    if (send(fd, line, strlen(line), MSG_NOSIGNAL) < 0 || result < 0)
        drop(connection);
    return 0;
}

int ef_server_open(const struct ef_services *services, struct ef_server **opened,
                   struct ef_error *error)
{
    const struct sockaddr_un address = {AF_UNIX, EF_SOCKET_PATH};
    EF_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct ef_server *server = *opened = ef_alloc(1, sizeof(*server));

    server->services = services;
    unlink(EF_SOCKET_PATH);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
        listen(fd, SOMAXCONN) < 0 || chmod(EF_SOCKET_PATH, 0666) < 0)
        return ef_fail(error, -errno, "cannot listen on " EF_SOCKET_PATH ": %m");

    int result =
        ef_sd.event_add_io(services->loop, &server->listener, fd, EPOLLIN, on_listener, server);

    if (result < 0)
        return ef_fail(error, result, "cannot listen on " EF_SOCKET_PATH ": %m");
    ef_sd.event_source_set_io_fd_own(server->listener, true);
    ef_take_fd(&fd);
    return 0;
}

void ef_server_close(struct ef_server *server)
{
    if (!server)
        return;
    unlink(EF_SOCKET_PATH);
    ef_sd.event_source_disable_unref(server->listener);
    for (struct connection *one = LIST_FIRST(&server->connections), *next; one; one = next) {
        next = LIST_NEXT(one, all);
        drop(one);
    }
    free(server);
}

#include "broker/client.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

#define LINGER_SECONDS 2

/* Closing with unread bytes would reset the connection, and the client might lose our answer. */
void ef_client_connection_close(struct ef_client_connection *client)
{
    time_t deadline = time(NULL) + LINGER_SECONDS;

    if (client->tls && SSL_is_init_finished(client->tls))
        SSL_shutdown(client->tls);
    SSL_free(client->tls);
    shutdown(client->fd, SHUT_WR);
    ef_client_set_patience(client, LINGER_SECONDS);
    while (time(NULL) <= deadline && read(client->fd, client->buffer, sizeof(client->buffer)) > 0)
        continue;
    close(client->fd);
}

void ef_client_set_patience(const struct ef_client_connection *client, long seconds)
{
    setsockopt(client->fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = seconds},
               sizeof(struct timeval));
}

bool ef_client_fill(struct ef_client_connection *client)
{
    if (client->start < client->end)
        return true;

    ssize_t got = client->tls ? SSL_read(client->tls, client->buffer, sizeof(client->buffer))
                              : read(client->fd, client->buffer, sizeof(client->buffer));

    client->start = 0;
    client->end = got > 0 ? (size_t)got : 0;
    return got > 0;
}

bool ef_client_read(struct ef_client_connection *client, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        if (!ef_client_fill(client))
            return false;

        size_t part =
            client->end - client->start < size - done ? client->end - client->start : size - done;

        memcpy((char *)bytes + done, client->buffer + client->start, part);
        client->start += part;
        done += part;
    }
    return true;
}

bool ef_client_write(const struct ef_client_connection *client, const void *bytes, size_t size)
{
    size_t written = 0;

    return size == 0 || (client->tls ? SSL_write_ex(client->tls, bytes, size, &written) == 1
                                     : ef_fd_write(client->fd, bytes, size) == 0);
}

bool ef_client_write_text(const struct ef_client_connection *client, const char *text)
{
    return ef_client_write(client, text, strlen(text));
}

bool ef_client_has_left(const struct ef_client_connection *client)
{
    return poll(&(struct pollfd){.fd = client->fd, .events = POLLRDHUP}, 1, 0) > 0;
}

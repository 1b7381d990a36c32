/* The connection of one client, before and after TLS is ended on it. Each call may block. */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>

#define EF_CLIENT_BUFFER_SIZE (64U << 10)

struct ef_client_connection {
    int fd;
    SSL *tls;     /* or NULL */
    size_t start; /* of what has been read and not yet taken */
    size_t end;
    char buffer[EF_CLIENT_BUFFER_SIZE];
};

void ef_client_connection_close(struct ef_client_connection *client);

/* Sets how long one read may wait. */
void ef_client_set_patience(const struct ef_client_connection *client, long seconds);

/* Reads more if the buffer is empty. Returns false at the end, on an error, or after that time. */
bool ef_client_fill(struct ef_client_connection *client);
bool ef_client_read(struct ef_client_connection *client, void *bytes, size_t size);
bool ef_client_write(const struct ef_client_connection *client, const void *bytes, size_t size);
bool ef_client_write_text(const struct ef_client_connection *client, const char *text);

bool ef_client_has_left(const struct ef_client_connection *client);

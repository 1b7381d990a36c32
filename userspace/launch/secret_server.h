/*
 * The secret server gives a lent name to its program, though no process in between may have it.
 *
 * `run` makes a folder with a socket, a copy of envfence (the lend shim), and in bin/ a link to
 * that copy for each program. It puts bin/ first on the fence's PATH. The socket is lent to the
 * lend shim, so the kernel lets nothing else in the fence connect, and shields the lend shim as it
 * does any holder. The lend shim sends the name that it was called by, and is told the real program
 * and its entries, each ending with a NUL. It then becomes that program.
 */
#pragma once

#include "policy/image/image.h"

struct ef_secret_server {
    char *folder;
    int socket;
    struct ef_strings commands;
};

/* Only chooses the folder, which the policy's loader needs to know. */
struct ef_secret_server ef_secret_server_plan(void);
void ef_secret_server_clear(struct ef_secret_server *server);

/* Makes the folder and changes PATH, unless no lent name is set. */
int ef_secret_server_prepare(struct ef_secret_server *server, const struct ef_image *image,
                             bool warns, struct ef_error *error);

/* Starts a process that serves the fence, and removes the folder when this one ends. */
void ef_secret_server_serve(struct ef_secret_server *server, const struct ef_image *image,
                            uint64_t fence);

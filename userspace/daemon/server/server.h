/* The control socket. No client can make the daemon wait, or hold more than its quota. */
#pragma once

#include "daemon/server/dispatch.h"

struct ef_server;

/* The server must be closed even if this fails. The functions below take NULL. */
int ef_server_open(const struct ef_services *services, struct ef_server **opened,
                   struct ef_error *error);
void ef_server_close(struct ef_server *server);

/* Sends the answers that were held back until this fence's private folders had gone. */
void ef_server_resume(struct ef_server *server, uint64_t fence);

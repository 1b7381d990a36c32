#pragma once

#include <jansson.h>

#include "broker/client.h"

/* Signs a commit or a tag with gpg or ssh-keygen: see calls.c. */
char *ef_signing_serve(struct ef_client_connection *client, const json_t *settings,
                       const json_t *call);

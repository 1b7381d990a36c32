#pragma once

#include <jansson.h>

#include "broker/client.h"

/* Runs ssh for git's and LFS's commands, or for a host that the user has allowed: see calls.c. */
char *ef_ssh_serve(struct ef_client_connection *client, const json_t *settings, const json_t *call);

/* Returns the real path of one of the user's own keys, or NULL if the path lies outside ~/.ssh. */
char *ef_ssh_find_key(const char *path);

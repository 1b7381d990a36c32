/* The process at the other end of a connection. */
#pragma once

#include <sys/socket.h>

#include "host/cgroup.h"

/*
 * `pidfd` is opened before the greeting is sent, and a request has to repeat the greeting's nonce
 * and carry this pid in its credentials. So while `pidfd` shows a living process, that is the one
 * that asked, and not a later process with the same pid.
 */
struct ef_peer {
    struct ucred credentials;
    int pidfd;
};

int ef_peer_open(int socket, struct ef_peer *peer);
bool ef_peer_is_alive(const struct ef_peer *peer);
int ef_peer_cgroup(const struct ef_peer *peer, int mount, struct ef_cgroup *cgroup,
                   struct ef_error *error);

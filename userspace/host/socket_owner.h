#pragma once

#include <netinet/in.h>
#include <stdint.h>

/*
 * Returns the id of the cgroup in which the TCP socket with these two ends was made, or 0 if the
 * kernel does not tell. For a socket that listens, `remote` is all zeroes.
 */
uint64_t ef_socket_find_cgroup(const struct sockaddr_in *local, const struct sockaddr_in *remote);

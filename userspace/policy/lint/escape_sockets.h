/*
 * Well-known sockets whose servers would fetch a secret for whoever asks. The list shapes warnings
 * and advice, and never a verdict: a seal closes a socket whether it is listed or not.
 */
#pragma once

#include <stdbool.h>

#include "base/strings.h"

enum ef_escape_socket_sort {
    EF_ESCAPE_SERVER,
    EF_ESCAPE_DESKTOP, /* the preset `desktop` shows it */
};

struct ef_escape_socket {
    const char *pattern;
    const char *name;
    const char *danger; /* follows "which" */
    enum ef_escape_socket_sort sort;
    bool is_everywhere; /* nearly every host has it, so finding it is no news */
};

/* These return NULL if they know of none: at a socket, and among what a PATH's pattern covers. */
const struct ef_escape_socket *ef_escape_socket_at(const char *socket);
const struct ef_escape_socket *ef_escape_socket_under(const char *pattern);

/*
 * The paths of those that the caller may write to. It only looks, as a connection could start one.
 */
struct ef_strings ef_escape_sockets_in_reach(void);

/*
 * How `envfence allow` reaches the user's running sessions. The watcher of each listens on an
 * abstract socket, which a sealed fence closes. A client sends nothing, so it can ask for nothing:
 * the watcher reads the stored lines again, and answers with a line of JSON:
 *
 *     fence, project, command  the ids of its fence and its project, and the name of its command
 *     granted                  the names of the agent's own keys
 *     trouble                  if the lines could not be put into effect, why
 *     lacks_broker             a `send` line takes effect only in the next session
 */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* Returns a listening socket, or -1. */
int ef_session_listen(uint64_t fence);

/* Returns the connection of a client that is this user, or -1. */
int ef_session_accept(int listener);

/* Has all of this user's sessions read the stored lines, and returns a list of their answers. */
json_t *ef_sessions_update(void);

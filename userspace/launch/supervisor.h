/*
 * Makes this process mirror a child: our parent sees us stop and end as the child does, and signals
 * sent to us reach the child.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

/*
 * Makes a write to a broken pipe fail instead of ending this process, so that a lost message does
 * not cost the command its start. The command itself gets SIGPIPE as our caller left it.
 */
void ef_supervisor_survive_broken_pipes(void);

/* Returns as fork does. The child has the caller's signal state, and dies with its parent. */
pid_t ef_supervisor_fork(void);

/* SIGKILL cannot be passed on, so this has the kernel kill the caller with its parent. */
void ef_supervisor_die_with(pid_t parent);

/* Passes signals on until `fd` can be read, or has been closed at its other end. */
void ef_supervisor_await(pid_t child, int fd);

/* A second child, which has to run for as long as the first does. A tool could signal it. */
struct ef_companion {
    pid_t (*start)(void *context); /* is called again whenever it has ended */
    void *context;
};

/*
 * Returns the child's wait status once it has ended. From then on HUP, INT and TERM act on this
 * process again, since whatever it does next may have to wait for the daemon. `companion` may be
 * NULL.
 */
int ef_supervisor_wait(pid_t child, const struct ef_companion *companion);

/* Dies of the signal that the child died of; or else returns its exit status. */
int ef_supervisor_imitate(int status);

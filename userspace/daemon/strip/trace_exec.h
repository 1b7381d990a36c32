/* Traces one thread through its exec. `program` is `finish_exec`: see abi/pause.h. */
#pragma once

#include <sys/types.h>

/*
 * Returns when the thread has been let go, or has died. The calling thread must have no children
 * and no other tracee.
 */
void ef_trace_exec(int program, pid_t thread);

/* Has the exec fail instead, or kills the process if it is too late for that. */
void ef_trace_refuse(int program, pid_t thread);

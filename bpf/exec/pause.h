/*
 * The kernel's side of a paused exec: see abi/pause.h. There are two ways to get the tracer.
 *
 * Usually the first exec hook sends a strip request, and has the call restarted until the tracer is
 * attached. No other process sees that. The second hook then leaves the exec to the tracer.
 *
 * The second hook can also pause an exec itself, as when a page was swapped out. It sends SIGSTOP,
 * which the parent may see. Any process of the same user could send SIGCONT, so EF_PAUSE_SIGNAL is
 * left pending too, and its delivery kills the process.
 */
#pragma once

#include "exec/context.h"

/* A thread that has sent a strip request, keyed by its id. */
struct ef_wait {
    __u64 since;
    __u64 tracer_start_time; /* of the daemon that was asked; a later one is asked anew */
    __u64 is_refused;
};

/* Keyed by process id. */
struct ef_pause {
    __u64 start_time;
    __u32 exec_size; /* tells an `exec` that another build left, which this one cannot read */
    __u16 state;     /* EF_PAUSE_UNJUDGED or EF_PAUSE_UNSECURED */
    __u16 is_stopped;
    union {
        struct ef_exec exec;
        __u8 room[1008];
    };
};

_Static_assert(sizeof(struct ef_wait) == 24, "pinned layout");
_Static_assert(sizeof(struct ef_pause) == 1024, "pinned layout");

struct {
    EF_GROWING_HASH(EF_PROCESSES_MAX, __u32, struct ef_wait);
    EF_PINNED;
} waits __weak SEC(".maps");

struct {
    EF_GROWING_HASH(EF_PROCESSES_MAX, __u32, struct ef_pause);
    EF_PINNED;
} holds __weak SEC(".maps");

/* Whether the daemon is tracing the current thread. */
int ef_pause_is_traced(void);

/*
 * For the first hook. Returns 0 if the thread is traced, -ERESTARTNOINTR while it waits for that,
 * and -EPERM if no tracer can come.
 */
int ef_pause_request(void);
int ef_pause_end_wait(__u32 thread);

/* For the second hook. Returns false if ef_pause_begin would certainly fail. */
int ef_pause_is_possible(void);
/* Leaves the current exec to the tracer. Returns false if it could not, and nothing is paused. */
int ef_pause_begin(const struct ef_exec *exec, __u32 pause_state);

/* Whether the current process is paused. */
int ef_pause_is_current(void);

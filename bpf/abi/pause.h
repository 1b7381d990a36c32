/*
 * A paused exec is one that the kernel leaves to the daemon, because it cannot write to the new
 * program's memory, or cannot read it. The daemon traces the process, and does the reading and
 * writing before the first instruction. Every verdict is still the kernel's: the daemon shows its
 * copy of the environment to the `finish_exec` program, and is told which entries to overwrite.
 * docs/internals.md has the steps.
 */
#pragma once

#include <linux/types.h>

#define EF_STRIP_REQUESTS_SIZE (1U << 20)
#define EF_PAUSE_MARKS 8192 /* entries that one answer can name */

/* A process that is paused with no tracer yet has this signal pending, and dies if it gets it. */
#define EF_PAUSE_SIGNAL 24 /* SIGXCPU */

/* Says that a thread needs the tracer. The ring of these is pinned as `summons`. */
struct ef_strip_request {
    __u32 thread;
    __u32 user; /* whose share of the daemon it takes */
};

enum ef_pause_step {
    EF_PAUSE_STEP_LOOK,    /* fill in the fields that describe the thread */
    EF_PAUSE_STEP_JUDGE,   /* judge `copy` */
    EF_PAUSE_STEP_SECURED, /* AT_SECURE has been set */
    EF_PAUSE_STEP_ABORT,   /* the tracer has failed, and killed the process */
    EF_PAUSE_STEP_LEAVE,   /* the tracer has let go of a thread, which may ask again */
    EF_PAUSE_STEP_REFUSE,  /* the thread cannot be traced, so its exec is to fail */
};

/* What `finish_exec` returns. */
enum ef_pause_state {
    EF_PAUSE_NONE,     /* nothing is left to do */
    EF_PAUSE_WAITING,  /* the thread restarts its exec until it is traced */
    EF_PAUSE_UNJUDGED, /* its environment is to be shown, or shown again */
    EF_PAUSE_MARKED,   /* the marked entries are to be overwritten, and then the rest shown again */
    EF_PAUSE_UNSECURED, /* it has executed envfence, and needs AT_SECURE */
    EF_PAUSE_FATAL,     /* it must be killed */
};

struct ef_pause_call {
    __u32 step;
    __u32 thread;
    __u64 copy; /* the address of the daemon's copy of the environment */
    /* From LOOK. Addresses are the paused process's. */
    __u64 environment;
    __u64 size;
    __u64 stack;      /* where argc lies, and after it argv, envp and the auxiliary vector */
    __u64 is_stopped; /* it was sent SIGSTOP and EF_PAUSE_SIGNAL */
    /* From JUDGE. Bit N stands for the entry `first_marked + N`. */
    __u64 first_marked;
    __u64 marks[EF_PAUSE_MARKS / 64];
};

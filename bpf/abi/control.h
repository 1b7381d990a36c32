/*
 * The argument of the `control` program, which the daemon runs to read and change fences. It does
 * not use the system calls for maps, because the kernel runs no kprobe program on a CPU where one
 * of those is under way, even while it is preempted. This is private to one build.
 */
#pragma once

#include "state.h"

enum ef_operation {
    EF_OPERATION_ADD,       /* make the cgroup `id` a fence like `fence` */
    EF_OPERATION_READ,      /* copy the fence `id` into `fence` */
    EF_OPERATION_SWAP,      /* give it the policy_ref and origin of `fence` */
    EF_OPERATION_REMOVE,    /* remove it */
    EF_OPERATION_TAKE_LOST, /* move its `lost` into that of `fence` */
    EF_OPERATION_RETRACK,   /* reset its `untracked`, if that still equals that of `fence` */
    EF_OPERATION_CARRY,     /* add the counts of `fence` to its own, once */
    EF_OPERATION_PROCESS,   /* copy the record of the process `id` into `process` */
    EF_OPERATION_SETUID,    /* copy what is known of the fence `id` into `setuid` */
    EF_OPERATION_IDENTIFY,  /* take the caller's executable for envfence */
    EF_OPERATION_OFFER,     /* take the caller for the tracer of paused execs */
};

struct ef_control {
    __u64 operation;
    __u64 id;
    struct ef_fence fence;
    struct ef_process process;
    struct ef_setuid_exec setuid;
};

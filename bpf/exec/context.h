/*
 * The working memory for judging one exec. It is in a map because it does not fit the stack. That
 * also keeps the verifier from tracking its counters through each loop, which on 6.12 would never
 * converge.
 */
#pragma once

#include "abi/pause.h"
#include "exec/user_buffer.h"
#include "lib/path.h"
#include "lib/report.h"
#include "lib/scratch.h"

#define EF_POINTER_BATCH 64

/* One fence's part in judging an exec. */
struct ef_fence_check {
    struct ef_fence_view view;
    struct ef_fence_state fence_state; /* what the task would get, if it carried every grant */
    __u64 entitled;
    __u64 borrowed; /* the part of that which is lent */
    __u64 unset;    /* see abi/grants.h */
    struct ef_report report;
    /* The findings of the latest scan. */
    struct ef_tally tally;
    __u64 missing;
    __u32 violations;
    __u8 unreadable;

    __u8 is_interpreted; /* the lend client is a script, or its interpreter */
    __u8 objects;        /* the report is to be sent */
    __u8 reported;       /* an event has named all that this fence strips */
};

/* What is known of an exec, apart from its strings. A paused exec keeps this much. */
struct ef_exec {
    __u64 task;
    __u64 program; /* as in struct ef_report */
    __u32 count;   /* of `checks` */
    __u32 entries; /* in the environment */
    __u32 damaged; /* as in struct ef_scan */
    __u8 overflows;
    __u8 is_script;
    __u8 was_judged_as_passed;
    __u8 starts_run; /* the program is the command of a `run` */
    struct ef_fence_check checks[EF_NESTING_MAX];
};

/* Where the entries are, in the current task's memory. */
struct ef_environment {
    __u64 start; /* an array of pointers or, if `pointer_size` is 0, the first string */
    __u64 end;   /* where the last string must end, if they lie in one block */
    __u64 size;  /* of all strings together, at most */
    __u32 count;
    __u32 pointer_size;
};

/* How far a scan has come. */
struct ef_scan {
    __u64 left;     /* strings, the current one included */
    __u64 entry;    /* the address of that one */
    __u64 cursor;   /* and of its next byte */
    __u64 start;    /* the matcher's position at the start of each entry */
    __u64 position; /* and now */
    __u64 plain;    /* the position of a verdict that passes, and adds nothing to a tally */
    struct ef_entry_verdict verdict; /* of the passes so far */
    __u64 flags;
    __u64 slot; /* in `pointers`, of the next */
    __u64 pointers[EF_POINTER_BATCH];
    /* Entries are numbered from 0. */
    __u64 index;   /* of the one whose verdict is being taken */
    __u64 damaged; /* 1 more than that of the one that could not be overwritten, or 0 */
    __u64 first_marked;
    __u64 marks[EF_PAUSE_MARKS / 64]; /* as in struct ef_pause_call */
};

struct ef_exec_context {
    __u64 number; /* see lib/scratch.h */
    struct ef_exec exec;
    struct ef_environment environment;
    struct ef_scan scan;
    struct ef_user_buffer buffer;
    __u64 script_name; /* the kernel's copy of the path by which a script was started, or 0 */
    union ef_verdict verdict;
    __u64 has_path;
    struct ef_path path; /* the program's, once a grant needs it */
};

EF_SCRATCH(context, struct ef_exec_context);

int ef_context_reserve(void);

/* Returns NULL only when the kernel is out of memory. */
EF_INLINE struct ef_exec_context *ef_context_claim(void)
{
    return ef_scratch_at(&context_pool, &context_spares, (__u32)ef_context_reserve());
}

int ef_context_release(struct ef_exec_context *context);

/* Starts a check of the current task for each fence, with no program and no environment yet. */
int ef_context_open(struct ef_exec_context *context, const struct ef_fence_stack *stack);

EF_INLINE const struct ef_path *ef_context_path(struct ef_exec_context *context)
{
    if (!context->has_path)
        ef_path_of_file(&context->path, context->exec.program, context->exec.task);
    context->has_path = true;
    return &context->path;
}

/* Works out the caller's fence states as of `exec_id`, and the grants that the exec may have. */
int ef_check_prepare(struct ef_exec_context *context, struct ef_fence_check *check, __u64 exec_id);

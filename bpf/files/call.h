/* One system call's dealings with files, which each fence with rules for paths judges. */
#pragma once

#include "files/lookup.h"
#include "lib/hook.h"
#include "lib/scratch.h"

/* What a task is about to do with one name. */
enum ef_use {
    EF_USE_CHANGE = 1 << 0, /* anything but reading */
    EF_USE_ADOPT = 1 << 1,  /* open a file that thereby becomes the fence's own */
    EF_USE_ARRIVE = 1 << 2, /* put a file there */
    /* Change where the name leads for those who pass through it, or keep them from passing. */
    EF_USE_REDIRECT = 1 << 3,
};

/* The working memory for one call, which does not fit the stack. */
struct ef_file_call {
    __u64 number; /* see lib/scratch.h */
    struct ef_fence_stack stack;
    __u64 operation;        /* enum ef_operation_on_file */
    __u64 mount;            /* the vfsmount by which a file is opened, for its event; or 0 */
    __u64 mode;             /* of the file that has the name, or is to get it */
    __u64 source;           /* the dentry of the file that is to get it, if that exists */
    __u64 comes_from_shown; /* of that file: a bit for each fence */
    /* The name that is being judged. */
    __u64 dentry;
    __u64 inode; /* what has it now, or 0 */
    __u64 use;
    /* What one fence says of it. */
    __u64 by_name;                     /* `guard` is the verdict of the bare name */
    struct ef_path_verdict guard;      /* of `hide`, `grant`, `lend` and `show` */
    struct ef_path_verdict protection; /* of `protect`; all zeroes unless the file is to change */
    struct ef_lookup lookup;
    struct ef_path path; /* for an event */
};

EF_SCRATCH(file_call, struct ef_file_call);

/* A task in these fences is about to write to the file. For all others it is closed again. */
int ef_files_note_writer(__u64 inode, const struct ef_fence_stack *stack);

/*
 * Returns the number of a call, or else what the hook is to return: 0 outside fences that guard
 * files. `written` is the inode of a file that is being opened for writing, or 0.
 */
int ef_file_call_begin(__u32 operation, __u64 written);

EF_INLINE struct ef_file_call *ef_file_call_at(int number)
{
    return number > 0 ? ef_scratch_at(&file_call_pool, &file_call_spares, (__u32)number) : NULL;
}

EF_INLINE int ef_file_call_end(struct ef_file_call *call, int result)
{
    ef_scratch_release(&file_call_spares, &call->number);
    return result;
}

int ef_file_call_aim(struct ef_file_call *call, __u64 dentry, __u32 use);

/* Returns 0, or the errno of a refusal. */
int ef_view_judge_file(const struct ef_fence_view *view, struct ef_attempt *attempt,
                       struct ef_file_call *call, __u32 fence_bit);

/*
 * Has each fence judge one use of a name. Returns 0 or a negative errno. This is inline, since the
 * calls below it take all the frames that there are.
 */
EF_INLINE int ef_file_call_judge(struct ef_file_call *call, struct ef_attempt *attempt,
                                 __u64 dentry, __u32 use)
{
    int error = 0;

    ef_file_call_aim(call, dentry, use);
    EF_EACH_FENCE (&call->stack, i) {
        int own = ef_view_judge_file(&call->stack.views[i], attempt, call, 1U << i);

        if (own != 0 && error != EACCES)
            error = own;
    }
    return -error;
}

/*
 * In decide.bpf.c. Returns 0 if the fence has no objection, or an enum ef_file_cause. Or it returns
 * a negative errno that only sends the task another way to its goal, and makes no event.
 */
int ef_file_call_decide(struct ef_file_call *call, const struct ef_fence_view *view,
                        __u32 fence_bit);

/* Counting a violation and telling the daemon. Nothing here affects a verdict. */
#pragma once

#include "lib/fence_stack.h"

/* An event that is being put together. */
struct ef_report {
    __u64 draft;   /* the buffer that holds the names: 0 until it is needed */
    __u64 task;    /* the task_struct that the event is about */
    __u64 program; /* a struct file, EF_FILE_SCRIPT, or 0 to name none */
    __u64 missing;
    __u32 target_pid;
    __u8 kind;
    __u8 action;
    __u8 caller;
    __u8 unreadable;
    char comm[EF_COMM_SIZE];
};

/* Adds the name of the entry at this address of the current task, and no other byte of it. */
int ef_report_add_name(struct ef_report *report, __u64 entry, __u32 reason, __u32 rule);

/*
 * For the kinds that have them. `path` is the address of a text that lasts until the sending, or 0.
 */
int ef_report_add_target(struct ef_report *report, __u64 path, __u32 rule, __u32 detail);

/* Every report must end with one of these two, which release its draft. */
int ef_report_send(struct ef_report *report, const struct ef_fence_view *view);
int ef_report_discard(struct ef_report *report);

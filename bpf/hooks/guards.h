/* The guards that share a hook. Each returns whether it refuses, and has reported why. */
#pragma once

#include "lib/hook.h"

/* procfs.bpf.c. A received descriptor is never the task's own: it shows what its opener saw. */
int ef_procfs_refuses(struct ef_attempt *attempt, __u64 address, __u32 is_received);
/* For a task that asks for another's memory in the middle of an open, which may be of `environ`. */
int ef_procfs_refuses_opening(struct ef_attempt *attempt, __u64 target);
/* For `cmdline`, which the sealed fences among these guard. */
int ef_procfs_refuses_arguments(struct ef_attempt *attempt, const struct ef_fence_stack *stack,
                                __u64 address);
/* Marks a file, so that a fenced task that gets it despite a refusal is killed when it uses it. */
int ef_procfs_forbid(__u64 file);

/* file_opens.bpf.c. Returns 0 or a negative errno. */
int ef_files_judge_received(struct ef_attempt *attempt, __u64 address);

/* cgroup.bpf.c */
int ef_cgroup_file_refuses(struct ef_attempt *attempt, __u64 file);

/* In mask_calls.bpf.c, for a caller in no fence. Returns an enum ef_mask_answer. */
int ef_mask_call_answer(__u64 operation, __u64 id, __u32 slot, __u32 fd);

/* The same for EF_MASK_REPORT, which Linux 6.1 has no stack for below that function. */
int ef_mask_call_report(__u64 id, __u64 text);

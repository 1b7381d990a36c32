/*
 * Without the LSM, a program at sched_process_exec kills each exec in a fence that the second exec
 * hook did not judge. The process record's `exec_id` normally shows that it did. For a process
 * without a record, and for one that was in no fence at the time, the hook adds a note to
 * `settled_execs`.
 */
#pragma once

#include "lib/maps.h"

/* Both are about the exec that the current process is making. */
int ef_settled_note(void);
/* Removes the note, and returns whether there was one. */
int ef_settled_take(void);

/* For a process that has died in the middle of its exec. */
int ef_settled_remove(__u32 pid, __u64 start_time);

/*
 * Without the LSM, a last program kills each exec in a fence that the second exec hook did not
 * settle. A process's record normally says that it did. For a process without a record, and for one
 * that was in no fence at the time, the hook leaves a note instead.
 */
#pragma once

#include "lib/maps.h"

/* Both are about the exec that the current process is making. */
int ef_settled_note(void);
/* Removes the note, and returns whether there was one. */
int ef_settled_take(void);

/* For a process that has died in the middle of its exec. */
int ef_settled_remove(__u32 pid, __u64 start_time);

/* The execs that no fence judges. They change no process record, so the next exec is judged. */
#pragma once

#include "exec/context.h"

/* Whether a struct file is envfence's own executable. */
int ef_file_is_envfence(__u64 file);

/* Records the current task's executable as envfence's own. */
int ef_identify_envfence(void);

/* Whether the program is a launcher, started by an outsider of fences that are all root's. */
int ef_exec_is_launcher(const struct ef_exec *exec);

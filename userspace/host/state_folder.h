/* The folder in which a user's runs keep things between them. Every fence with masks hides it. */
#pragma once

#include <stdbool.h>

/* Makes the folders above a file there, and returns the file's real path; or NULL. */
char *ef_state_prepare(const char *relative);

/* Each run has a folder of its own below this one, named after the host and `run`'s process. */
#define EF_RUNS_FOLDER "runs"

/* As ef_state_prepare, for a file in this process's folder. */
char *ef_state_prepare_for_run(const char *name);

/* Whether the run of this folder was on this host, and has ended. */
bool ef_state_run_has_ended(const char *folder_name);

/* The command line of runc or crun, from the program's name on. Each list ends with NULL. */
#pragma once

/* Returns the folder of the bundle if the call makes a container, and else NULL. */
const char *ef_runtime_call_bundle(char *const *words);

/* Adds an error to the call's log, which is where engines look for the reason of a failure. */
void ef_runtime_call_log(char *const *words, const char *message);

/* For a hook whose output the runtime discards, as crun does: reports in the runtime's name. */
void ef_runtime_call_report_for_parent(const char *message);

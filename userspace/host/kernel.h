/* What this kernel offers. Anybody may ask. */
#pragma once

#include <stdbool.h>

enum ef_presence {
    EF_ABSENT,
    EF_PRESENT,
    EF_UNKNOWN,
};

bool ef_host_kernel_at_least(unsigned major, unsigned minor, unsigned patch);

enum ef_preemption {
    EF_PREEMPTION_NEVER,
    EF_PREEMPTION_POSSIBLE, /* always, or if root so chooses, which root may do at any time */
    EF_PREEMPTION_REAL_TIME,
};

/* Whether a task can be preempted while it is in the kernel. */
enum ef_preemption ef_host_preemption(void);

/* Returns the active LSMs, separated by commas, or NULL if securityfs does not tell. */
char *ef_host_lsms(void);
enum ef_presence ef_host_bpf_lsm(void);

/* Tells whether a list of LSMs, separated by commas, has this one. */
bool ef_lsm_list_has(const char *list, const char *name);

/* Returns "none", "integrity" or "confidentiality", or NULL if securityfs does not tell. */
char *ef_host_lockdown(void);
/* Under lockdown the kernel loads no program that writes to a process's memory. */
bool ef_host_is_locked_down(void);

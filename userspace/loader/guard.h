/* Puts the guard into the kernel, or takes over the one that is there. Only the daemon does so. */
#pragma once

#include "loader/maps.h"

struct ef_guard_options {
    bool require_lsm;
    bool strip_in_daemon;
    bool verbose;
};

/*
 * Adopts the pinned guard, replaces another build's or release's, or loads it anew, with no moment
 * in which a fence is not enforced. Succeeds only after a canary exec was refused.
 */
int ef_guard_open(struct ef_guard *guard, const struct ef_guard_options *options,
                  struct ef_error *error);
void ef_guard_close(struct ef_guard *guard);

/* Reloads the programs with bpf_probe_write_user, unless they have it or the daemon strips. */
int ef_guard_enable_strip(struct ef_guard *guard, struct ef_error *error);

/* The programs for files slow every open on the host, so they are attached only while needed. */
int ef_guard_enable_files(struct ef_guard *guard, struct ef_error *error);
void ef_guard_disable_files(struct ef_guard *guard);

/* How often the kernel has skipped the programs that are attached now. */
struct ef_skips ef_guard_skips(const struct ef_guard *guard);

/* How often the kernel has skipped a program, of this set or an earlier one. */
uint64_t ef_guard_skipped(const struct ef_guard *guard);

/* Removes every pin, of any version, and with them the programs unless a daemon holds those. */
int ef_guard_unpin(struct ef_error *error);

/*
 * A set of programs is pinned in a folder named after its build and its options. `control` is
 * pinned last and removed first, so a folder that has it is whole.
 */
#pragma once

#include "loader/programs.h"

/* Yields -ENOENT unless this build's set, with the options in `programs`, is pinned and whole. */
int ef_programs_adopt(struct ef_programs *programs);

/* Whether some pinned set, of any build, uses bpf_probe_write_user. */
bool ef_programs_pinned_can_write(void);
/* Whether some build's set for files is pinned. */
bool ef_programs_pinned_for_files(void);

int ef_programs_pin(const struct ef_programs *programs, struct ef_error *error);

/*
 * Unpins every set of one sort except `keep`, which may be NULL. Returns how often the kernel had
 * skipped their programs.
 */
uint64_t ef_programs_unpin_others(bool for_files, const struct ef_programs *keep);

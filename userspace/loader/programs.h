/* One set of programs: this build's, for one back end, with or without bpf_probe_write_user. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* The two ways in which the guard can be attached: see bpf/lib/hook.h. */
enum ef_backend {
    EF_BACKEND_LSM,
    EF_BACKEND_FMOD_RET, /* without the bpf LSM: kprobes and fmod_ret programs */
    EF_BACKEND_COUNT,
};

const char *ef_backend_name(enum ef_backend backend);

/* What this back end fails to guarantee on this kernel, or NULL. */
const char *ef_backend_weakness(enum ef_backend backend);

struct ef_programs {
    enum ef_backend backend;
    bool can_write; /* they strip by themselves, with bpf_probe_write_user */
    bool for_files; /* the set that guards files, which has no `finish_exec` */
    int control;
    int finish_exec;
    int *links; /* kept open, so that the guard stays attached even if a pin is removed */
    size_t link_count;
};

#define EF_NO_PROGRAMS                                                                             \
    {                                                                                              \
        .control = -1, .finish_exec = -1                                                           \
    }

/* How often the kernel has not run a program. Before Linux 6.7 it does not count for kprobes. */
struct ef_skips {
    uint64_t probes;
    uint64_t others;
};

/* Returns a word that tells this build's programs from any other's. */
char *ef_programs_build(void);

/*
 * Loads and attaches a set beside any other, and pins the maps that are not yet. `*canary_flag` is
 * a map for ef_programs_have_run.
 */
int ef_programs_load(struct ef_programs *programs, bool verbose, int *canary_flag,
                     struct ef_error *error);
bool ef_programs_have_run(int canary_flag);

/* Runs `control` or `finish_exec`. Returns what the program does, or a negative errno. */
int ef_program_run(int program, void *argument, size_t size);

struct ef_skips ef_programs_skips(const struct ef_programs *programs);
void ef_programs_close(struct ef_programs *programs);

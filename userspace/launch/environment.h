/* The environment that `run` and `exec` hand to a program, and the exec itself. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

/* Puts back the variables that the C library hid because the guard set AT_SECURE. */
void ef_environment_restore(char *const *argv, int argc);

/*
 * Replaces each value that this process's fences would keep from an ordinary program, and returns
 * how many there were. The fences do not judge an exec of envfence itself, so it may hold such
 * values. A caller could otherwise learn one, byte by byte, by trying value rules of its own on it.
 */
size_t ef_environment_blank_refused(void);

struct ef_handover {
    char **command;
    bool always_filter; /* even if the program is envfence itself, which is not judged */
    char **stand_ins;   /* entries that take the place of those that are left out. May be NULL */
    /* Called once before the exec, with those entries and how many were replaced. May be NULL. */
    void (*report)(char *const *withheld, size_t count, size_t stand_ins, void *context);
    void *context;
};

/*
 * Finds the command as execvp does, leaves out of this process's environment what its fences would
 * refuse for that program, and becomes it. On failure says why, and returns 126 or 127.
 */
int ef_handover_exec(const struct ef_handover *handover);

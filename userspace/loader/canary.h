/*
 * Proves that the kernel enforces, by trying something forbidden in a fence made for the purpose. A
 * successful load is no proof: LSM programs also load and attach on kernels that never run them.
 *
 * A canary that could not be started is tried again, since a host that is starting up can be short
 * of processes or memory for a moment. One that got through is not: the guard has failed.
 */
#pragma once

#include "loader/maps.h"

enum ef_canary {
    /* An exec with a variable has to fail with EPERM, and the same exec without it has to run. */
    EF_CANARY_EXEC,
    /* A file that could be read outside the fence must not be read, linked or deleted inside. */
    EF_CANARY_FILE,
};

int ef_canary_run(const struct ef_guard *guard, enum ef_canary canary, struct ef_error *error);

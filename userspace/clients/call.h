/* Inside a fence: makes a call of routes/protocol.h. */
#pragma once

#include <jansson.h>

/*
 * Returns the status of the program that the broker ran, with `input` and `output` for its own. Or
 * returns -1 if the broker has declined, with its sentence in `reason`, or cannot be reached.
 */
int ef_broker_call(const json_t *call, const char *host, int input, int output, char **reason);

/*
 * Runs the program that this one stands in for, and returns its status. If that is `failure` after
 * the broker has declined the call, says why it did, and has that made an event.
 */
int ef_run_real_program(const char *name, char **arguments, json_t *call, const char *host,
                        int failure);

/* The daemon's answer to `status`, as text. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* In Prometheus's text format. */
void ef_metrics_print(FILE *out, const json_t *status);

/* Words one of the "bindings" of the daemon's status as a line, for `status` and `doctor`. */
char *ef_binding_describe(const json_t *binding);

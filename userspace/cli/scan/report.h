/* What `scan` prints. It is made as JSON, and the table is drawn from that, so the two agree. */
#pragma once

#include <jansson.h>

#include "policy/load/load.h"

/*
 * Searches for the caller's secrets, and judges them under the policy of `load`, whose image it
 * leaves in `judged`. A quick search is that of `run`, which reads no transcripts. Every string in
 * the result is escaped, and none is a value. Returns NULL after explaining a bad policy.
 */
json_t *ef_scan(struct ef_load load, bool is_quick, struct ef_image *judged);

void ef_scan_print(const json_t *report);

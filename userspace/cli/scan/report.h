/* What `scan` prints. It is made as JSON, and the table is drawn from that, so the two agree. */
#pragma once

#include <jansson.h>

#include "mask/survey.h"
#include "policy/image/image.h"

/*
 * `known` is the policy whose stores are listed whatever they hold, and `judged` the one that a
 * tool would run under, which was loaded with `survey`. Every string in the result is escaped, and
 * none is a value.
 */
json_t *ef_scan_report(const struct ef_secret_search *search, const struct ef_image *known,
                       const struct ef_image *judged, struct ef_survey *survey);

void ef_scan_print(const json_t *report);

#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/*
 * Reads a date in the manner of ISO 8601, with or without a time of day. One that names no time
 * zone is in local time.
 */
bool ef_date_parse(const char *text, struct timespec *moment);

int64_t ef_clock_nanoseconds(clockid_t clock);

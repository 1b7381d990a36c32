#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Reads an ISO 8601 date, with or without a time of day. A date without a time zone is local. */
bool ef_date_parse(const char *text, struct timespec *moment);

int64_t ef_clock_nanoseconds(clockid_t clock);

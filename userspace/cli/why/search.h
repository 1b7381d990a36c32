/* Finds the events that `why` could explain. */
#pragma once

#include "base/error.h"
#include "event/event.h"

#define EF_CANDIDATES 64 /* other processes' events can come between those of one attempt */

/* The latest events of some process, oldest first. */
struct ef_candidates {
    struct ef_event *events[EF_CANDIDATES + 1];
    size_t count;
};

struct ef_search {
    /* What was asked for. Without either, routine events are only counted. */
    long long pid;    /* or 0 */
    const char *word; /* a name, a path or a program, escaped; or NULL */
    /* What was found. */
    struct ef_candidates own;
    struct ef_candidates children;
    long long routine;
    long long lost;    /* since the latest candidate */
    char *only_within; /* if not NULL, only events of fences below this cgroup */
};

void ef_search_clear(struct ef_search *search);

/* Reads saved events, or if `file` is NULL the daemon's, and then its `answer` with the "runs". */
int ef_search_run(struct ef_search *search, const char *file, json_t **answer,
                  struct ef_error *error);

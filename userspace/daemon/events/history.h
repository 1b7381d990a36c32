/*
 * The recent events, and the readers' positions in them. A reader has no queue of its own, so a
 * slow one costs nothing: it falls behind, and is told how many events it missed. When memory runs
 * out, the fence with the most bytes loses its oldest events.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "abi/state.h"
#include "event/event.h"

struct ef_entry;
struct ef_fence_history;

/* Which events a reader gets. */
struct ef_view {
    uid_t user;     /* those of this user's fences; root gets all */
    uint64_t fence; /* if not 0, only this fence's */
    /* If there are any: only these fences', but the user's own violations whoever owns them. */
    uint64_t enclosing[EF_NESTING_MAX];
    size_t enclosing_count;
};

struct ef_reader {
    struct ef_view view;
    bool follows;
    void (*wake)(void *context); /* there is something to read again */
    void *context;
    /* Only history.c uses the fields below. */
    LIST_ENTRY(ef_reader) all;
    struct ef_entry *next;
    uint64_t last; /* the number of the last entry to read */
    uint64_t missed;
};

struct ef_history {
    TAILQ_HEAD(, ef_entry) entries;
    TAILQ_HEAD(ef_fence_histories, ef_fence_history)
    sources; /* the one that was quiet for longest comes first */
    LIST_HEAD(, ef_reader) readers;
    size_t source_count;
    size_t bytes;
    uint64_t added;
};

void ef_history_init(struct ef_history *history);
void ef_history_clear(struct ef_history *history);

/* `line` is the event's text. `fence` is 0 for a loss that belongs to none. */
void ef_history_add(struct ef_history *history, uint64_t fence, const struct ef_event *event,
                    const char *line);

/* Writes a `lost` line to `out` for each fence whose earlier events are gone. */
void ef_history_join(struct ef_history *history, struct ef_reader *reader, FILE *out);
void ef_history_leave(struct ef_reader *reader);

/* Writes the next lines, some kilobytes of them. Returns false if there were none. */
bool ef_history_read(struct ef_reader *reader, FILE *out);

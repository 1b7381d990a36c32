/* Sends events to the journal, if there is one, with a rate limit for each fence. */
#pragma once

#include "daemon/loop.h"
#include "event/event.h"

struct ef_journal {
    struct ef_journal_allowance *allowances; /* of the fences with events in this window */
    size_t allowance_count;
    struct ef_timer window;
};

void ef_journal_open(struct ef_journal *journal, struct sd_event *loop);
void ef_journal_close(struct ef_journal *journal);

void ef_journal_write(struct ef_journal *journal, uint64_t fence, const struct ef_event *event);

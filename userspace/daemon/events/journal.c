#include "daemon/events/journal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "base/strings.h"
#include "daemon/loop.h"
#include "event/describe.h"
#include "event/json.h"

/*
 * Each fence may send JOURNAL_BURST events per JOURNAL_WINDOW. journald's own limit is for the
 * daemon as a whole, so one fence could use it up and silence the others.
 */
#define JOURNAL_WINDOW (10 * EF_SECOND)
#define JOURNAL_BURST 1000

struct ef_journal_allowance {
    uint64_t fence;
    uint64_t sent;
    struct ef_event *withheld; /* a `lost` event, once the burst is used up */
};

static void add_field(struct ef_strings *fields, const char *key, const json_t *value)
{
    EF_FREE char *field = json_is_string(value)
                              ? ef_format("ENVFENCE_%s=%s", key, json_string_value(value))
                              : ef_format("ENVFENCE_%s=%lld", key, json_integer_value(value));

    for (char *at = field; *at != '='; at++)
        *at = (char)toupper((unsigned char)*at);
    ef_strings_add(fields, field);
}

static void send_to_journal(const struct ef_event *event)
{
    EF_AUTO(ef_strings_clear) struct ef_strings fields = {0};
    EF_FREE char *description = ef_event_describe(event);
    EF_FREE char *message = ef_format("MESSAGE=%s", description);
    json_auto_t *object = ef_event_to_json(event);
    EF_FREE char *line = ef_json_line(object);
    json_auto_t *whole = json_stringn_nocheck(line, strlen(line) - 1);
    const char *key = NULL;
    json_t *value = NULL;

    ef_strings_add(&fields, message);
    ef_strings_add(&fields, "SYSLOG_IDENTIFIER=envfence");
    ef_strings_add(&fields, event->action == EF_ACTION_STRIPPED || event->action == EF_ACTION_LOGGED
                                ? "PRIORITY=5"
                                : "PRIORITY=4");
    add_field(&fields, "event", whole);
    json_object_foreach (object, key, value) {
        if (!json_is_array(value))
            add_field(&fields, key, value);
    }
    for (size_t i = 0; i < event->name_count; i++) {
        EF_FREE char *field = ef_format("ENVFENCE_NAME=%s", event->names[i].name);

        ef_strings_add(&fields, field);
    }

    EF_FREE struct iovec *parts = ef_alloc(fields.count, sizeof(*parts));

    for (size_t i = 0; i < fields.count; i++)
        parts[i] = (struct iovec){fields.items[i], strlen(fields.items[i])};
    ef_sd.journal_sendv(parts, (int)fields.count);
}

static void end_window(void *context)
{
    struct ef_journal *journal = context;

    for (size_t i = 0; i < journal->allowance_count; i++) {
        EF_EVENT struct ef_event *withheld = journal->allowances[i].withheld;
        EF_EVENT struct ef_event *lost =
            withheld ? ef_event_lost(ef_event_fence(withheld), withheld->count) : NULL;

        if (lost)
            send_to_journal(lost);
    }
    free(EF_TAKE(journal->allowances));
    journal->allowance_count = 0;
}

void ef_journal_write(struct ef_journal *journal, uint64_t fence, const struct ef_event *event)
{
    struct ef_journal_allowance *allowance = NULL;

    if (journal->allowance_count == 0 && access("/run/systemd/journal/socket", F_OK) < 0)
        return;
    for (size_t i = 0; !allowance && i < journal->allowance_count; i++) {
        if (journal->allowances[i].fence == fence)
            allowance = &journal->allowances[i];
    }
    if (!allowance) {
        allowance = EF_APPEND(journal->allowances, journal->allowance_count);
        allowance->fence = fence;
        ef_timer_arm(&journal->window, JOURNAL_WINDOW);
    }
    if (allowance->sent++ < JOURNAL_BURST) {
        send_to_journal(event);
        return;
    }
    if (!allowance->withheld)
        allowance->withheld = ef_event_lost(ef_event_fence(event), 0);
    allowance->withheld->count += ef_event_weight(event);
}

void ef_journal_open(struct ef_journal *journal, struct sd_event *loop)
{
    *journal =
        (struct ef_journal){.window = {.loop = loop, .expired = end_window, .context = journal}};
}

void ef_journal_close(struct ef_journal *journal)
{
    end_window(journal);
    ef_timer_close(&journal->window);
}

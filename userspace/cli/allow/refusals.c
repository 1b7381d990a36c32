#include "cli/allow/refusals.h"

#include <stdlib.h>

#include "allowed/advice.h"
#include "base/json.h"
#include "base/set.h"
#include "control/client.h"
#include "event/json.h"
#include "policy/target.h"

#define REFUSALS_MAX 20
#define EVENTS_MAX 200 /* different ones; working out the advice for each reads the disk */
#define LABEL_LENGTH_MIN 4

struct reading {
    struct ef_refusals *refusals;
    struct ef_strings cgroups;
    struct ef_event *events[EVENTS_MAX]; /* a ring */
    size_t event_count;
    struct ef_set seen;
};

static void refusal_clear(struct ef_refusal *refusal)
{
    ef_strings_clear(&refusal->words);
    free(refusal->what);
}

void ef_refusals_clear(struct ef_refusals *refusals)
{
    for (size_t i = 0; i < refusals->count; i++)
        refusal_clear(&refusals->items[i]);
    free(refusals->items);
    ef_strings_clear(&refusals->secrets);
}

static void reading_clear(struct reading *reading)
{
    ef_strings_clear(&reading->cgroups);
    ef_set_clear(&reading->seen);
    for (size_t i = 0; i < EVENTS_MAX; i++)
        ef_event_release(&reading->events[i]);
}

/* It takes over the refusal, in the place of an equal one, or else of the oldest if they are many.
 */
static void add(struct ef_refusals *refusals, struct ef_refusal refusal)
{
    EF_FREE char *text = ef_advice_quote(refusal.words.items);
    size_t replaced = refusals->count < REFUSALS_MAX ? refusals->count : 0;

    if (!text) {
        refusal_clear(&refusal);
        return;
    }
    for (size_t i = 0; i < refusals->count; i++) {
        EF_FREE char *other = ef_advice_quote(refusals->items[i].words.items);

        replaced = strcmp(text, other) == 0 ? i : replaced;
    }
    if (replaced == refusals->count)
        EF_APPEND(refusals->items, refusals->count);
    refusal_clear(&refusals->items[replaced]);
    memmove(&refusals->items[replaced], &refusals->items[replaced + 1],
            (refusals->count - 1 - replaced) * sizeof(refusal));
    refusals->items[refusals->count - 1] = refusal;
}

static int take_event(const struct ef_event *event, void *context)
{
    struct reading *reading = context;
    EF_FREE char *key =
        ef_format("%s %s", event->path, event->name_count ? event->names->name : "");

    if (ef_event_is_violation(event) && !ef_event_is_routine(event) &&
        ef_strings_have(&reading->cgroups, event->fence.path) && ef_set_add(&reading->seen, key)) {
        struct ef_event **slot = &reading->events[reading->event_count++ % EVENTS_MAX];

        ef_event_release(slot);
        *slot = ef_event_copy(event);
    }
    return 0;
}

static void take_run(struct reading *reading, const json_t *run)
{
    const json_t *notes = json_object_get(run, "notes");
    EF_AUTO(ef_strings_clear) struct ef_strings unapproved = {0};

    ef_strings_add(&reading->cgroups, ef_json_string(run, "cgroup"));
    ef_json_read_texts(json_object_get(notes, "stand_ins"), &reading->refusals->secrets);
    ef_json_read_texts(json_object_get(notes, "keys"), &reading->refusals->secrets);
    ef_json_read_texts(json_object_get(notes, "unapproved"), &unapproved);
    for (size_t i = 0; i < unapproved.count; i++) {
        struct ef_refusal refusal = {.what = ef_strdup("it waits for your approval")};

        ef_advice_for_unapproved(unapproved.items[i], &refusal.words);
        add(reading->refusals, refusal);
    }
}

int ef_refusals_read(const struct ef_project *project, struct ef_refusals *refusals,
                     struct ef_error *error)
{
    EF_AUTO(reading_clear) struct reading reading = {.refusals = refusals};
    json_auto_t *answer = NULL;
    const json_t *run = NULL;
    size_t index = 0;
    int result = ef_daemon_ask(EF_VERB_RUNS, NULL, NULL, &answer, error);

    json_array_foreach (json_object_get(answer, "runs"), index, run) {
        if (strcmp(ef_json_string(json_object_get(run, "notes"), "project"), project->id) == 0)
            take_run(&reading, run);
    }
    if (result == 0)
        result = ef_daemon_events(json_object(), take_event, &reading, error);
    for (size_t i = 0; i < EVENTS_MAX; i++) {
        const struct ef_event *event = reading.events[(reading.event_count + i) % EVENTS_MAX];

        if (!event)
            continue;

        struct ef_refusal refusal = {
            .what = ef_format("%s %s",
                              event->kind == ef_kind_info(EF_KIND_SEND) ? "a tool" : event->comm,
                              event->kind->attempt ? event->kind->attempt : "was refused")};

        ef_advice_for_event(event, &refusal.words);
        add(refusals, refusal);
    }
    return result;
}

static bool is_named_like(const char *name, const char *host)
{
    EF_FREE char *labels = ef_strdup(host);

    for (char *rest = labels, *label; (label = strsep(&rest, ".")) && rest;) {
        if (strlen(label) >= LABEL_LENGTH_MIN && strcasestr(name, label))
            return true;
    }
    return false;
}

void ef_refusals_find_host(const struct ef_refusals *refusals, const char *host,
                           struct ef_strings *words)
{
    EF_AUTO(ef_strings_clear) struct ef_strings alike = {0};
    struct ef_target target;

    for (size_t i = refusals->count; i-- > 0;) {
        const struct ef_strings *refused = &refusals->items[i].words;

        if (refused->count == 2 && !ef_target_parse(refused->items[1], &target) &&
            strcmp(target.host, host) == 0) {
            ef_strings_add(words, refused->items[0]);
            ef_strings_add(words, refused->items[1]);
            return;
        }
    }
    for (size_t i = 0; i < refusals->secrets.count; i++) {
        if (is_named_like(refusals->secrets.items[i], host))
            ef_strings_add_once(&alike, refusals->secrets.items[i]);
    }
    if (alike.count == 1) {
        ef_strings_add(words, alike.items[0]);
        ef_strings_add(words, host);
    }
}

/* From events to the names in them, and who set each. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "abi/record.h"
#include "advice/remedy.h"
#include "base/escape.h"
#include "base/strings.h"
#include "cli/learn/learn.h"
#include "event/describe.h"
#include "policy/resolve/programs.h"

void ef_observations_clear(struct ef_observations *observations)
{
    for (size_t i = 0; i < observations->count; i++) {
        free(observations->names[i].name);
        free(observations->names[i].setter);
    }
    free(observations->names);
    json_decref(observations->positions);
    json_decref(observations->policies);
    json_decref(observations->attempts);
    json_decref(observations->sockets);
    json_decref(observations->files);
    ef_strings_clear(&observations->gaps);
    ef_strings_clear(&observations->notes);
}

void ef_observations_remark(struct ef_strings *remarks, const char *format, ...)
{
    EF_FREE char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        abort(); /* out of memory, as in base/memory.h */
    va_end(arguments);
    ef_strings_add(remarks, text);
}

static void put(json_t **table, const char *key, size_t number)
{
    if (!*table)
        *table = json_object();
    json_object_set_new_nocheck(*table, key, json_integer((json_int_t)number));
}

struct ef_observed_name *ef_observations_of_name(struct ef_observations *observations,
                                                 const char *name)
{
    const json_t *position = json_object_get(observations->positions, name);

    if (position)
        return &observations->names[json_integer_value(position)];
    put(&observations->positions, name, observations->count);

    struct ef_observed_name *observed = EF_APPEND(observations->names, observations->count);

    observed->name = ef_strdup(name);
    return observed;
}

static void note_attempt(struct ef_observations *observations, const struct ef_event *event,
                         const char *attempt)
{
    EF_FREE char *text = ef_format("%s %s", event->comm, attempt);

    put(&observations->attempts, text, 0);
}

static void add_name(struct ef_observations *observations, const struct ef_event *event,
                     const char *name, enum ef_reason reason)
{
    struct ef_observed_name *observed = ef_observations_of_name(observations, name);
    /*
     * Under audit an insider hands down what it inherited, which an enforcing fence would have
     * withheld. That does not show that the insider sets the name itself.
     */
    bool handed_down =
        observed->inherited && event->action == EF_ACTION_LOGGED && reason != EF_REASON_NOT_GRANTED;

    if (event->caller == EF_CALLER_OUTSIDER) {
        observed->inherited = true;
        observed->refused_outside |= reason == EF_REASON_VALUE;
    } else if (!handed_down) {
        if (!observed->setter)
            observed->setter = ef_strdup(event->comm);
        observed->refused_inside |= reason == EF_REASON_VALUE;
    }
}

static void add_item(struct ef_observations *observations, const struct ef_event *event,
                     const struct ef_event_name *item)
{
    EF_FREE char *name = ef_unescape(item->name);
    enum ef_reason reason = item->reason;

    if (reason == EF_REASON_MISSING) {
        EF_FREE char *attempt = ef_format("started a program without the required %s", item->name);

        note_attempt(observations, event, attempt);
    } else if (reason == EF_REASON_UNREADABLE) {
        note_attempt(observations, event, "passed an environment that could not be judged");
    } else if (!name || !*name || reason == EF_REASON_MALFORMED) {
        note_attempt(observations, event, "passed an entry that is not NAME=VALUE");
    } else if (item->truncated) {
        observations->truncated++;
    } else {
        add_name(observations, event, name, reason);
    }
}

/* Returns the narrowest line that would open the event's file, or NULL. */
static char *line_for_file(const struct ef_event *event)
{
    EF_FREE char *path = ef_unescape(event->path);
    EF_FREE char *program = ef_unescape(event->program);

    if (event->kind != ef_kind_info(EF_KIND_FILE) || !path || *path != '/' || !program)
        return NULL;
    return *program && !ef_program_is_general(program) && event->cause <= EF_CAUSE_HIDDEN
               ? ef_remedy_lend(path, program)
               : ef_remedy_for_path(EF_KEYWORD_SHOW, path);
}

int ef_observations_add(const struct ef_event *event, void *context)
{
    struct ef_observations *observations = context;

    if (!ef_event_is_violation(event)) {
        observations->lost += ef_event_weight(event);
        return 0;
    }
    observations->events++;
    put(&observations->policies, event->fence.policy, 0);

    EF_FREE char *socket =
        event->kind == ef_kind_info(EF_KIND_SOCKET) ? ef_unescape(event->path) : NULL;
    EF_FREE char *line = socket ? ef_remedy_for_path(EF_KEYWORD_SHOW, socket) : NULL;
    EF_FREE char *file_line = line_for_file(event);

    if (line) {
        put(&observations->sockets, socket, 0);
    } else if (file_line) {
        put(&observations->files, file_line, 0);
    } else if (!(event->kind->fields & EF_FIELD_NAMES)) {
        EF_FREE char *attempt = ef_event_phrase(event, event->kind->attempt, NULL);

        note_attempt(observations, event, attempt);
    } else if (event->name_count == 0) {
        note_attempt(observations, event, "is not a process that a user's fence may judge");
    } else {
        uint64_t omitted = event->omitted;

        observations->omitted = omitted > observations->omitted ? omitted : observations->omitted;
        for (size_t i = 0; i < event->name_count; i++)
            add_item(observations, event, &event->names[i]);
    }
    return 0;
}

void ef_observations_close(struct ef_observations *observations)
{
    const char *attempt = NULL;
    const json_t *unused = NULL;

    if (observations->lost > 0)
        ef_observations_remark(&observations->gaps,
                               "events were lost (%" PRIu64 "); learn again, with this file as -p",
                               observations->lost);
    if (observations->omitted > 0)
        ef_observations_remark(&observations->gaps,
                               "an exec had more names than an event holds (%" PRIu64
                               " more); learn again, with this file as -p",
                               observations->omitted);
    if (observations->truncated > 0)
        ef_observations_remark(&observations->gaps,
                               "a name is longer than the %d bytes that an event shows",
                               EF_NAME_MAX);
    json_object_foreach (observations->attempts, attempt, unused)
        ef_observations_remark(&observations->gaps, "%s, which no added line permits", attempt);
}

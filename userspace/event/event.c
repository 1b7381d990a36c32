#include "event/event.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/date.h"

#define NANOSECONDS 1000000000LL

const char *ef_action_name(enum ef_action action)
{
    static const char *const names[] = {"denied", "killed", "stripped", "logged"};
    _Static_assert(EF_COUNT(names) == EF_ACTION_COUNT, "one for each action");

    return names[action];
}

const char *ef_caller_name(enum ef_caller caller)
{
    static const char *const names[] = {"outsider", "insider", "holder"};
    _Static_assert(EF_COUNT(names) == EF_CALLER_COUNT, "one for each caller");

    return names[caller];
}

const char *ef_operation_name(enum ef_operation_on_file operation)
{
    static const char *const names[] = {"",       "read", "write", "create",   "delete",
                                        "rename", "link", "chmod", "subvolume"};
    _Static_assert(EF_COUNT(names) == EF_FILE_OPERATION_COUNT, "one for each operation");

    return names[operation];
}

const char *ef_cause_name(enum ef_file_cause cause)
{
    static const char *const names[] = {
        "",           "hidden",   "protected", "protected-from-tools", "lend-client",
        "on-the-way", "unjudged", "masked"};
    _Static_assert(EF_COUNT(names) == EF_CAUSE_COUNT, "one for each cause");

    return names[cause];
}

int64_t ef_event_clock_offset(void)
{
    return ef_clock_nanoseconds(CLOCK_REALTIME) - ef_clock_nanoseconds(CLOCK_BOOTTIME);
}

static char *format_time(int64_t time)
{
    time_t seconds = time / NANOSECONDS;
    char text[64] = "";
    struct tm parts;

    strftime(text, sizeof(text), "%FT%T", gmtime_r(&seconds, &parts));
    return ef_format("%s.%06dZ", text, (int)(time % NANOSECONDS / 1000));
}

time_t ef_event_seconds(const struct ef_event *event)
{
    struct timespec moment;

    return ef_date_parse(event->time, &moment) ? moment.tv_sec : 0;
}

char *ef_event_local_time(const struct ef_event *event)
{
    time_t seconds = ef_event_seconds(event);
    char local[32];
    struct tm parts;

    if (seconds == 0 || !strftime(local, sizeof(local), "%F %T", localtime_r(&seconds, &parts)))
        return ef_strdup(event->time);
    return ef_strdup(local);
}

const char *ef_event_keep(struct ef_event *event, char *text)
{
    *EF_APPEND(event->texts, event->text_count) = text;
    return text;
}

struct ef_event *ef_event_new(const struct ef_kind_info *kind, int64_t time)
{
    struct ef_event *event = ef_alloc(1, sizeof(*event));

    *event = (struct ef_event){
        .kind = kind,
        .fence = {.policy = "", .path = "", .container = "", .kubernetes_namespace = "", .pod = ""},
        .action = EF_ACTION_COUNT,
        .caller = EF_CALLER_COUNT,
        .cgroup = "",
        .comm = "",
        .program = "",
        .path = "",
        .rule = "",
    };
    event->time = ef_event_keep(event, format_time(time));
    return event;
}

static void set_fence(struct ef_event *event, const struct ef_fence_label *fence)
{
    event->has_fence = true;
    event->fence.policy = ef_event_keep(event, ef_strdup(fence->policy));
    event->fence.owner = fence->owner;
    event->fence.path = ef_event_keep(event, ef_strdup(fence->path));
    if (!fence->container)
        return;
    event->fence.container = ef_event_keep(event, ef_strdup(fence->container));
    event->fence.kubernetes_namespace =
        ef_event_keep(event, ef_strdup(fence->kubernetes_namespace));
    event->fence.pod = ef_event_keep(event, ef_strdup(fence->pod));
}

void ef_event_release(struct ef_event **event)
{
    EF_FREE struct ef_event *released = EF_TAKE(*event);

    if (!released)
        return;
    for (size_t i = 0; i < released->text_count; i++)
        free(released->texts[i]);
    free(released->texts);
    free(released->names);
    json_decref(released->original);
}

struct ef_event *ef_event_lost(const struct ef_fence_label *fence, uint64_t count)
{
    struct ef_event *event = ef_event_new(&ef_kind_lost, ef_clock_nanoseconds(CLOCK_REALTIME));

    if (fence)
        set_fence(event, fence);
    event->count = count;
    return event;
}

struct ef_event *ef_event_skipped(uint64_t count)
{
    struct ef_event *event = ef_event_new(&ef_kind_skipped, ef_clock_nanoseconds(CLOCK_REALTIME));

    event->count = count;
    return event;
}

const struct ef_fence_label *ef_event_fence(const struct ef_event *event)
{
    return event->has_fence ? &event->fence : NULL;
}

uint64_t ef_event_weight(const struct ef_event *event)
{
    return event->kind->category == EF_CATEGORY_LOSS ? event->count : ef_event_is_violation(event);
}

bool ef_event_is_violation(const struct ef_event *event)
{
    return event->kind->category == EF_CATEGORY_VIOLATION;
}

/* Whether the file is a shell's history or cache, or Python's. They work silently without it. */
static bool is_own_record(const struct ef_event *event)
{
    EF_FREE char *history = ef_format(".%s_history", basename(event->program));
    const char *name = basename(event->path);

    return strcmp(name, history) == 0 || strncmp(name, ".zcompdump", strlen(".zcompdump")) == 0 ||
           (event->operation == EF_FILE_CREATE && strstr(event->path, "/__pycache__"));
}

bool ef_event_is_routine(const struct ef_event *event)
{
    bool only_grants = event->name_count > 0 && event->omitted == 0;

    for (size_t i = 0; i < event->name_count; i++)
        only_grants &= event->names[i].reason == EF_REASON_NOT_GRANTED;
    if (event->kind == ef_kind_info(EF_KIND_ENVIRON))
        return strcmp(basename(event->program), "ps") == 0;
    if (event->kind == ef_kind_info(EF_KIND_FILE))
        return is_own_record(event);
    return only_grants && event->action == EF_ACTION_STRIPPED && event->caller == EF_CALLER_HOLDER;
}

bool ef_event_is_refusal(const struct ef_event *event)
{
    return event->action == EF_ACTION_DENIED || event->action == EF_ACTION_KILLED;
}

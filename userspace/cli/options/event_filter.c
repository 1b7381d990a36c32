#include "cli/options/event_filter.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/date.h"
#include "base/escape.h"
#include "host/cgroup.h"

#define AGE_MAX 1000000000L /* seconds */

static bool parse_age(const char *text, struct timespec *moment)
{
    static const char units[] = "smhd";
    static const long seconds[] = {1, 60, 3600, 86400};
    char *end = NULL;
    long count = strtol(text, &end, 10);
    const char *unit = *end ? strchr(units, *end) : NULL;

    if (!isdigit((unsigned char)*text) || !unit || end[1] ||
        count > AGE_MAX / seconds[unit - units])
        return false;
    clock_gettime(CLOCK_REALTIME, moment);
    moment->tv_sec -= count * seconds[unit - units];
    return true;
}

static int read_time(const struct ef_call *call, const char *option, char time[EF_TIME_SIZE])
{
    const char *text = ef_call_value(call, option);
    struct timespec moment = {0};
    struct tm parts;

    if (!text)
        return 0;
    if (!parse_age(text, &moment) && !ef_date_parse(text, &moment))
        return ef_call_reject(call,
                              "--%s takes an age such as 90s, 10m, 2h or 1d, or a time such as "
                              "2026-01-05, '2026-01-05 10:00' or 2026-01-05T10:00:00Z",
                              option);

    size_t length = strftime(time, EF_TIME_SIZE, "%FT%T", gmtime_r(&moment.tv_sec, &parts));

    snprintf(time + length, EF_TIME_SIZE - length, ".%06dZ", (int)(moment.tv_nsec / 1000));
    return 0;
}

/* The cgroup may be gone, so this goes by its text. It may be written with the mount or without. */
static void add_cgroup(struct ef_strings *cgroups, const char *text)
{
    EF_FREE char *mount = ef_cgroup_find_mount();

    if (mount && ef_cgroup_path_contains(mount, text))
        text += strlen(mount);

    EF_FREE char *path = ef_format("/%s", text + strspn(text, "/"));

    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--)
        path[length - 1] = '\0';

    EF_FREE char *escaped = ef_escape_text(path);

    ef_strings_add(cgroups, path);
    ef_strings_add(cgroups, escaped);
}

int ef_event_filter_read(const struct ef_call *call, struct ef_event_filter *filter)
{
    const struct ef_strings *cgroups = ef_call_values(call, "cgroup");
    int status = read_time(call, "since", filter->since);

    filter->policies = ef_call_values(call, "policy");
    filter->kinds = ef_call_values(call, "kind");
    for (size_t i = 0; i < cgroups->count; i++)
        add_cgroup(&filter->cgroups, cgroups->items[i]);
    return status ? status : read_time(call, "until", filter->until);
}

void ef_event_filter_clear(struct ef_event_filter *filter)
{
    ef_strings_clear(&filter->cgroups);
}

static bool is_among(const struct ef_strings *wanted, const char *text)
{
    for (size_t i = 0; i < wanted->count; i++) {
        if (strcmp(wanted->items[i], text) == 0)
            return true;
    }
    return wanted->count == 0;
}

/*
 * An event that is not a violation has no process, and so no cgroup. It is shown if its fence lies
 * above or below one of the cgroups.
 */
static bool is_within(const struct ef_strings *cgroups, const struct ef_event *event)
{
    bool anywhere = !ef_event_is_violation(event);
    const char *path = anywhere ? event->fence.path : event->cgroup;

    for (size_t i = 0; i < cgroups->count; i++) {
        if (ef_cgroup_path_contains(cgroups->items[i], path) ||
            (anywhere && ef_cgroup_path_contains(path, cgroups->items[i])))
            return true;
    }
    return cgroups->count == 0;
}

bool ef_event_filter_passes(const struct ef_event_filter *filter, const struct ef_event *event)
{
    const char *time = event->time;

    return is_among(filter->kinds, event->kind->name) &&
           (!event->has_fence || is_among(filter->policies, event->fence.policy)) &&
           is_within(&filter->cgroups, event) && strcmp(time, filter->since) >= 0 &&
           (!*filter->until || strcmp(time, filter->until) <= 0);
}

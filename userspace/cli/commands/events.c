#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/colour.h"
#include "base/date.h"
#include "base/escape.h"
#include "base/strings.h"
#include "cli/framework/command.h"
#include "control/client.h"
#include "event/describe.h"
#include "event/event.h"
#include "event/json.h"
#include "event/summary.h"
#include "host/cgroup.h"

#define TIME_SIZE 32
#define AGE_MAX 1000000000L /* seconds */

/* The options that choose among events. */
struct filter {
    const struct ef_strings *policies;
    const struct ef_strings *kinds;
    struct ef_strings cgroups;
    /* As events write their time, which sorts as text; or empty. */
    char since[TIME_SIZE];
    char until[TIME_SIZE];
};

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

static int read_time(const struct ef_call *call, const char *option, char time[TIME_SIZE])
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

    size_t length = strftime(time, TIME_SIZE, "%FT%T", gmtime_r(&moment.tv_sec, &parts));

    snprintf(time + length, TIME_SIZE - length, ".%06dZ", (int)(moment.tv_nsec / 1000));
    return 0;
}

/*
 * Adds a --cgroup value, with or without the mount. It is compared as text, since it may be gone.
 */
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

/* Returns 0, or the exit status of a wrong call. */
static int read_filter(const struct ef_call *call, struct filter *filter)
{
    const struct ef_strings *cgroups = ef_call_values(call, "cgroup");
    int status = read_time(call, "since", filter->since);

    filter->policies = ef_call_values(call, "policy");
    filter->kinds = ef_call_values(call, "kind");
    for (size_t i = 0; i < cgroups->count; i++)
        add_cgroup(&filter->cgroups, cgroups->items[i]);
    return status ? status : read_time(call, "until", filter->until);
}

static bool is_among(const struct ef_strings *wanted, const char *text)
{
    return wanted->count == 0 || ef_strings_have(wanted, text);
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

static bool filter_passes(const struct filter *filter, const struct ef_event *event)
{
    const char *time = event->time;

    return is_among(filter->kinds, event->kind->name) &&
           (!event->has_fence || is_among(filter->policies, event->fence.policy)) &&
           is_within(&filter->cgroups, event) && strcmp(time, filter->since) >= 0 &&
           (!*filter->until || strcmp(time, filter->until) <= 0);
}

struct listing {
    struct filter filter;
    struct ef_summary summary;
    bool json;
    bool follows;
    bool sums_up;
};

static void clear_listing(struct listing *listing)
{
    ef_strings_clear(&listing->filter.cgroups);
    ef_summary_clear(&listing->summary);
}

static void print_for_people(const struct ef_event *event)
{
    EF_FREE char *text = ef_event_describe(event);
    int first_word = (int)strcspn(text, " ");
    EF_FREE char *local = ef_event_local_time(event);

    printf("%s %s%.*s%s%s\n", local,
           ef_colour(stdout, ef_event_is_refusal(event) ? EF_COLOUR_RED : EF_COLOUR_YELLOW),
           first_word, text, ef_colour(stdout, EF_COLOUR_RESET), text + first_word);
}

static int show(const struct ef_event *event, void *context)
{
    struct listing *listing = context;

    if (!filter_passes(&listing->filter, event))
        return 0;
    if (listing->sums_up)
        return ef_summary_add(event, &listing->summary);
    if (listing->json) {
        EF_FREE char *line = ef_event_to_line(event);

        fputs(line, stdout);
    } else {
        print_for_people(event);
    }
    return listing->follows && fflush(stdout) != 0 ? -EPIPE : 0;
}

static int run_events(const struct ef_call *call)
{
    EF_AUTO(clear_listing)
    struct listing listing = {.json = ef_call_has(call, "json"),
                              .follows = ef_call_has(call, "follow"),
                              .sums_up = ef_call_has(call, "summary")};
    struct ef_error error = {""};
    int status = read_filter(call, &listing.filter);

    if (status != 0)
        return status;
    if (listing.follows && (listing.sums_up || *listing.filter.until))
        return ef_call_reject(call,
                              "--follow never ends, so it goes with neither --summary nor --until");
    if (ef_daemon_events(json_pack("{s:b}", "follow", listing.follows), show, &listing, &error) <
        0) {
        if (*error.text)
            ef_say("%s", error.text);
        return EF_EXIT_FAILED;
    }
    if (listing.sums_up && listing.json)
        ef_summary_print_json(&listing.summary, stdout);
    else if (listing.sums_up)
        ef_summary_print(&listing.summary, stdout, "", SIZE_MAX);
    return EF_EXIT_OK;
}

const struct ef_command ef_command_events = {
    .name = "events",
    .usage = "[--json] [--follow | --summary] [FILTER...]",
    .summary = "List recent violations",
    .description =
        "Root sees all, and a user those of their own fences. An event holds names, never "
        "values. A TIME is an age, such as 10m, 2h or 1d, or a date with an optional "
        "time, such as '2026-01-05 10:00'; it is local unless it ends in Z or an offset.",
    .options =
        (const struct ef_option[]){
            {.name = "json", .help = "print a JSON object a line"},
            {.name = "follow", .letter = 'f', .help = "go on with new ones as they happen"},
            {.name = "summary", .help = "count them by name and program"},
            {.name = "policy",
             .letter = 'p',
             .argument = "NAME",
             .help = "only this policy's",
             .repeats = true,
             .completion = EF_COMPLETE_POLICY},
            {.name = "cgroup",
             .argument = "CGROUP",
             .help = "only those in this cgroup or below it",
             .repeats = true,
             .completion = EF_COMPLETE_CGROUP},
            {.name = "kind",
             .argument = "KIND",
             .help = "only those of this kind",
             .repeats = true,
             .completion = EF_COMPLETE_CHOICES,
             .list_choices = ef_kind_names},
            {.name = "since", .argument = "TIME", .help = "none before TIME"},
            {.name = "until", .argument = "TIME", .help = "none after TIME"},
            {0},
        },
    .run = run_events,
};

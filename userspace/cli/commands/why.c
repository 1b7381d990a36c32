#include <stdlib.h>
#include <string.h>

#include "abi/state.h"
#include "base/date.h"
#include "base/escape.h"
#include "base/json.h"
#include "cli/framework/command.h"
#include "cli/why/search.h"
#include "cli/why/why.h"
#include "policy/load/load.h"

#define PID_DIGITS_MAX 9
#define SAME_FAILURE_NANOSECONDS (5 * 1000000000LL)

/* Returns whether the event is another fence's report of the same attempt as `reports`. */
static bool is_same_attempt(const struct ef_event *event, const struct ef_event *const *reports,
                            size_t count)
{
    const struct ef_event *first = reports[0];

    if (event->kind != first->kind || strcmp(event->program, first->program) != 0 ||
        strcmp(event->cgroup, first->cgroup) != 0 || strcmp(event->comm, first->comm) != 0 ||
        strcmp(event->path, first->path) != 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(reports[i]->fence.path, event->fence.path) == 0)
            return false;
    }
    return true;
}

/*
 * Explains the latest attempt. Each nested fence that objected to it has sent an event of its own.
 * All are explained, since the command can run only when none of them objects.
 */
static void explain_latest(const struct ef_candidates *list, size_t index,
                           struct ef_policy_lookup *lookup, bool is_recent)
{
    const struct ef_event *reports[EF_NESTING_MAX] = {list->events[index]};
    size_t count = 1;

    while (index-- > 0 && count < EF_COUNT(reports)) {
        const struct ef_event *event = list->events[index];

        if (event->pid != reports[0]->pid)
            continue;
        if (!is_same_attempt(event, reports, count))
            break;
        reports[count++] = event;
    }
    if (count > 1)
        printf("%zu nested fences objected, and each must be satisfied.\n\n", count);
    while (count-- > 0) {
        ef_why_print(reports[count], lookup, is_recent);
        if (count > 0)
            putchar('\n');
    }
}

static void report_nothing(const struct ef_search *search)
{
    if (search->pid != 0)
        ef_say("no violation of PID %lld or its children is on record for you", search->pid);
    else if (search->word)
        ef_say("no violation about %s is on record for you", search->word);
    else
        ef_say("no violation is on record for you");
    if (search->routine > 0)
        ef_say("the fence did its routine work %lld time%s; `envfence why NAME` tells where a name "
               "was stripped",
               search->routine, search->routine == 1 ? "" : "s");
    if (search->lost > 0)
        ef_say("events that were lost: %lld", search->lost);
}

static long long nanoseconds_of(const struct ef_event *event)
{
    struct timespec moment = {0};

    ef_date_parse(event->time, &moment);
    return moment.tv_sec * 1000000000LL + moment.tv_nsec;
}

/* git, grep, ps and their like open every file that they come upon, and go on when one is closed.
 */
static bool is_incidental(const struct ef_event *event)
{
    return event->kind == ef_kind_info(EF_KIND_ARGUMENTS) ||
           event->kind == ef_kind_info(EF_KIND_ENVIRON) ||
           (event->kind == ef_kind_info(EF_KIND_FILE) && event->operation == EF_FILE_READ &&
            event->cause == EF_CAUSE_MASKED);
}

/* Returns the latest, unless that is incidental and another came just before it. */
static size_t pick_failure(const struct ef_candidates *list)
{
    const struct ef_event *latest = list->events[list->count - 1];

    for (size_t i = list->count; i-- > 0;) {
        const struct ef_event *event = list->events[i];

        if (nanoseconds_of(latest) - nanoseconds_of(event) > SAME_FAILURE_NANOSECONDS)
            break;
        if (strcmp(event->fence.path, latest->fence.path) == 0 && !is_incidental(event))
            return i;
    }
    return list->count - 1;
}

static const json_t *run_of(const json_t *runs, const struct ef_event *event)
{
    const json_t *run = NULL;
    size_t index = 0;

    json_array_foreach (runs, index, run) {
        if (strcmp(ef_json_string(run, "cgroup"), event->fence.path) == 0)
            return run;
    }
    return NULL;
}

/* What just failed is the latest of an event, a setuid program, and the start of the latest run. */
static void explain(const struct ef_search *search, const json_t *runs,
                    struct ef_policy_lookup *lookup, bool is_recent)
{
    const struct ef_candidates *list = search->own.count > 0 ? &search->own : &search->children;
    bool is_asked_for = search->pid || search->word;
    size_t index = list->count == 0 || is_asked_for ? list->count - 1 : pick_failure(list);
    const struct ef_event *event = list->count > 0 ? list->events[index] : NULL;
    const json_t *run = search->pid ? NULL : json_array_get(runs, json_array_size(runs) - 1);
    const json_t *setuid = json_object_get(run, "setuid");
    long long time = event ? nanoseconds_of(event) : 0;

    if (setuid && ef_json_number(setuid, "time") > time &&
        (!search->word || strcmp(search->word, ef_json_string(setuid, "name")) == 0)) {
        ef_why_print_setuid(setuid);
        ef_why_print_run(run);
    } else if (ef_json_number(run, "started") > time && ef_why_print_names_of(run, search->word)) {
        if (event)
            printf("\nThe latest violation came before this run: `envfence why %u`.\n", event->pid);
    } else if (event) {
        ef_policy_lookup_open_run(lookup, run_of(runs, event));
        explain_latest(list, index, lookup, is_recent);
        if (!is_asked_for && lookup->notes)
            ef_why_list_others(list->events, list->count, event);
        if (search->word)
            ef_why_print_loan(run_of(runs, event), search->word);
        if (search->lost > 0)
            printf("\nThis may not be the latest violation. Events lost after it: %lld.\n",
                   search->lost);
        ef_why_print_run(run_of(runs, event));
    }
}

static int run_why(const struct ef_call *call)
{
    EF_AUTO(ef_search_clear) struct ef_search search = {0};
    EF_AUTO(ef_policy_lookup_clear) struct ef_policy_lookup lookup = {0};
    const struct ef_load load = {.policies = ef_call_values(call, "policy"), .diagnostics = stderr};
    const char *file = ef_call_value(call, "from");
    const char *asked = call->operands[0];
    EF_FREE char *word = asked ? ef_escape_text(asked) : NULL;
    json_auto_t *answer = NULL;
    struct ef_error error;

    if (asked && strchr("0123456789", asked[0]))
        search.pid = asked[strspn(asked, "0123456789")] || strlen(asked) > PID_DIGITS_MAX
                         ? 0
                         : strtoll(asked, NULL, 10);
    else if (asked && !strchr(asked, '='))
        search.word = word;
    if (asked && !search.pid && !search.word)
        return ef_call_reject(call,
                              "PID is a process's number, such as 412, and a NAME has no value");
    if (load.policies->count > 0 && ef_image_load(&load, &lookup.given) < 0)
        return EF_EXIT_USAGE;
    lookup.only = search.word;
    if (ef_search_run(&search, file, &answer, &error) < 0)
        return ef_command_fail(&error, EF_EXIT_FAILED);

    bool has_event = search.own.count + search.children.count > 0;

    if (!has_event)
        report_nothing(&search);
    explain(&search, json_object_get(answer, "runs"), &lookup, !file);
    return has_event || search.routine > 0 ? EF_EXIT_OK : EF_EXIT_FAILED;
}

const struct ef_command ef_command_why = {
    .name = "why",
    .usage = "[-p POLICY] [--from FILE] [PID | NAME]",
    .summary = "Explain what just failed, and tell how to allow it",
    .description =
        "That is the latest violation, or a setuid program that could not gain its rights, or else "
        "what the latest run withheld. Inside a fence it looks at that fence; outside, at all that "
        "you may see. With PID it explains that process's latest violation, or else its "
        "children's. A NAME is that of a variable, a file or a program.\n\n"
        "Exits with 1 if no event is on record.",
    .options =
        (const struct ef_option[]){
            {.name = "policy",
             .letter = 'p',
             .argument = "POLICY",
             .help = "the fence's policy file, to quote its rules",
             .repeats = true,
             .completion = EF_COMPLETE_POLICY},
            {.name = "from",
             .argument = "FILE",
             .help = "read saved events instead of asking the daemon",
             .completion = EF_COMPLETE_FILE},
            {0},
        },
    .max_operands = 1,
    .completion = EF_COMPLETE_PID,
    .run = run_why,
};

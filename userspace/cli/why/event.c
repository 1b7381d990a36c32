/* What happened, to whom and where, and how a change of the policy takes effect. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/colour.h"
#include "base/escape.h"
#include "base/file.h"
#include "cli/why/why.h"
#include "event/describe.h"
#include "policy/load/presets.h"

#define START_TIME_FIELD 22 /* of /proc/PID/stat */

/* Returns "name, PID n". An event has only the number, which may be a younger process's by now. */
static char *describe_process(const struct ef_event *event, long long pid, bool is_recent)
{
    EF_FREE char *path = ef_format("/proc/%lld/stat", pid);
    EF_FREE char *status = NULL;

    if (!is_recent || ef_file_read(AT_FDCWD, path, 4096, &status, NULL) < 0)
        return ef_format("PID %lld", pid);

    const char *name = strchr(status, '(');
    const char *name_end = strrchr(status, ')');
    const char *field = name_end;

    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    if (!name || !field ||
        ef_event_clock_offset() / 1000000000 + strtoll(field, NULL, 10) / sysconf(_SC_CLK_TCK) >
            ef_event_seconds(event))
        return ef_format("PID %lld", pid);

    EF_FREE char *shown = ef_escape(name + 1, (size_t)(name_end - name - 1));

    return ef_format("%s, PID %lld", shown, pid);
}

static const char *outcome_of(const struct ef_event *event)
{
    static const char *const outcomes[] = {
        [EF_ACTION_DENIED] = "Refused",
        [EF_ACTION_KILLED] = "Killed",
        [EF_ACTION_STRIPPED] = "Ran without some variables",
        [EF_ACTION_LOGGED] = "Only logged (mode audit)",
    };
    _Static_assert(EF_COUNT(outcomes) == EF_ACTION_COUNT, "one for each action");

    if (event->action == EF_ACTION_KILLED && (event->kind->fields & EF_FIELD_NAMES))
        return "Killed before it ran";
    return outcomes[event->action];
}

static void print_headline(const struct ef_event *event, bool is_recent)
{
    EF_FREE char *target = event->kind->fields & EF_FIELD_TARGET_PID
                               ? describe_process(event, event->target_pid, is_recent)
                               : NULL;
    EF_FREE char *headline = ef_event_phrase(event, event->kind->headline, target);

    printf("%s%s:%s %s\n",
           ef_colour(stdout, ef_event_is_refusal(event) ? EF_COLOUR_RED : EF_COLOUR_YELLOW),
           outcome_of(event), ef_colour(stdout, EF_COLOUR_RESET), headline);
    if (*event->program && !strstr(event->kind->headline, "{program}"))
        printf("  program: %s\n", event->program);
    if (*event->rule)
        printf("  rule:    %s\n", event->rule);
}

static const char *process_of(const struct ef_event *event)
{
    static const char *const callers[] = {
        "an outsider: the fence never checked its start",
        "an insider",
        "an insider that holds a granted name",
    };
    _Static_assert(EF_COUNT(callers) == EF_CALLER_COUNT, "one for each caller");

    return callers[event->caller];
}

static void print_facts(const struct ef_event *event, bool is_recent)
{
    EF_FREE char *parent = describe_process(event, event->ppid, is_recent);
    EF_FREE char *local = ef_event_local_time(event);
    EF_FREE char *age = ef_why_age(ef_event_seconds(event));

    printf("  caller:  %s, PID %u, %s\n", event->comm, event->pid, process_of(event));
    printf("  parent:  %s\n  policy:  %s, on %s\n  time:    %s, %s\n\n", parent,
           event->fence.policy, event->fence.path, local, age);
}

static void print_how_to_apply(const struct ef_event *event, const struct ef_policy_lookup *lookup,
                               bool is_about_names)
{
    const char *policy = event->fence.policy;

    if (lookup->command)
        printf("`envfence edit %s` opens the policy.\n", lookup->command);
    else if (ef_preset_find(policy))
        printf("To add to the preset, write a policy that starts with `include %s`.\n", policy);
    if (strncmp(basename(event->fence.path), EF_CGROUP_MADE_PREFIX,
                strlen(EF_CGROUP_MADE_PREFIX)) == 0)
        printf("A change takes effect at the next `envfence run`. For one run, %s can stand in for "
               "an added line.\n",
               is_about_names ? "--allow RULE\nor --grant WORDS" : "--show PATH\nor --grant WORDS");
    else
        puts("A change takes effect when root runs `envfence reload` outside the fence, or\n"
             "`envfence tag` for another file.");
}

static void explain_names(const struct ef_event *event, struct ef_policy_lookup *lookup)
{
    struct ef_advice advice = {0};

    if (event->name_count == 0) {
        puts("A user's fence judges only that user's processes, under no_new_privs, and\n"
             "this was not one. No policy line changes that: run the program outside the\n"
             "fence, or in one that root made.");
        return;
    }
    for (size_t i = 0; i < event->name_count; i++)
        ef_why_print_name(event, &event->names[i], lookup, &advice);
    if (event->omitted > 0)
        printf("Names that did not fit the event: %u. They show once these pass.\n",
               event->omitted);
    if (advice.changes + advice.refusals > 0)
        putchar('\n');
    if (advice.guessed)
        puts("With the policy's file, `envfence why -p FILE` tells a pattern from a name.");
    if (advice.changes > 0)
        print_how_to_apply(event, lookup, true);
    if (advice.refusals > 0 && event->action != EF_ACTION_STRIPPED)
        puts("To start a program without what the fence objects to: envfence exec -- CMD");
    else if (advice.refusals > 0)
        puts("If the program works without them, nothing needs to change.");
}

static void explain_attempt(const struct ef_event *event)
{
    const struct ef_kind_info *kind = event->kind;

    puts(kind->own_explanation && event->target_pid == event->pid ? kind->own_explanation
                                                                  : kind->explanation);
    if (event->action == EF_ACTION_KILLED)
        puts("\nThe refusal could not be delivered as an error, so the process was killed\n"
             "instead. That happens only on the fmod_ret back end.");
}

/* The broker knows a connection, and no process. Its own sentence says what would help. */
static void explain_request(const struct ef_event *event, const struct ef_policy_lookup *lookup)
{
    EF_FREE char *local = ef_event_local_time(event);

    printf("  policy:  %s, on %s\n  time:    %s\n\n%s\n\n%s\n", event->fence.policy,
           event->fence.path, local, event->kind->explanation, event->path);
    if (lookup->command && strstr(event->path, "`send "))
        printf("\n`envfence edit %s` opens the policy. A change takes effect at the next `envfence "
               "run`.\n",
               lookup->command);
}

void ef_why_print(const struct ef_event *event, struct ef_policy_lookup *lookup, bool is_recent)
{
    print_headline(event, is_recent);
    if (event->kind == ef_kind_info(EF_KIND_SEND)) {
        explain_request(event, lookup);
        if (lookup->notes)
            ef_why_advise(event, lookup);
        return;
    }
    print_facts(event, is_recent);
    if (lookup->notes && event->name_count + !(event->kind->fields & EF_FIELD_NAMES) > 0) {
        if (event->kind->explanation && event->name_count == 0)
            explain_attempt(event);
        if (event->kind == ef_kind_info(EF_KIND_FILE))
            puts(ef_why_explain_file(event));
        ef_why_advise(event, lookup);
        return;
    }
    if (event->kind->fields & EF_FIELD_NAMES)
        explain_names(event, lookup);
    else if (event->kind->explanation)
        explain_attempt(event);
    if (event->kind == ef_kind_info(EF_KIND_SOCKET) && ef_why_print_socket(event, lookup))
        print_how_to_apply(event, lookup, false);
    if (event->kind == ef_kind_info(EF_KIND_FILE) && ef_why_print_file(event, lookup))
        print_how_to_apply(event, lookup, false);
}

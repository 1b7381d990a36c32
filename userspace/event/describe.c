#include "event/describe.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policy/policy.h"

static const char *describe_operation(enum ef_operation_on_file operation)
{
    static const char *const phrases[] = {
        "access to",
        "access to",
        "write to",
        "creation of",
        "deletion of",
        "renaming of",
        "link to",
        "change to the mode of",
        "change to the subvolumes around",
    };
    _Static_assert(EF_COUNT(phrases) == EF_FILE_OPERATION_COUNT, "one for each operation");

    return phrases[operation];
}

static void print_phrase(FILE *out, const struct ef_event *event, const char *template,
                         const char *target)
{
    EF_FREE char *pid = ef_format("PID %" PRIu32, event->target_pid);
    EF_FREE char *signal = ef_format("%" PRIu32, event->signal);
    EF_FREE char *count = ef_format("%" PRIu64, event->count);
    /* Where a placeholder's value is empty, its prefix is left out too. */
    const struct {
        const char *placeholder;
        const char *prefix;
        const char *value;
    } fillings[] = {
        {"{program}", "", *event->program ? event->program : "a program"},
        {"{ of program}", " of ", event->program},
        {"{operation}", "", describe_operation(event->operation)},
        {"{path}", "", event->path},
        {"{file}", "", *event->path ? event->path : "a file"},
        {"{socket}", "", *event->path ? event->path : "a socket with no name"},
        {"{target}", "", target ? target : pid},
        {"{signal}", "", signal},
        {"{count}", "", count},
        {"{s}", "", event->count == 1 ? "" : "s"},
    };

    for (const char *at = template; *at;) {
        size_t i = 0;

        while (i < EF_COUNT(fillings) &&
               strncmp(at, fillings[i].placeholder, strlen(fillings[i].placeholder)) != 0)
            i++;
        if (i == EF_COUNT(fillings)) {
            fputc(*at++, out);
            continue;
        }
        if (*fillings[i].value)
            fprintf(out, "%s%s", fillings[i].prefix, fillings[i].value);
        at += strlen(fillings[i].placeholder);
    }
}

char *ef_event_phrase(const struct ef_event *event, const char *template, const char *target)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = ef_open_memstream(&text, &size);

    print_phrase(out, event, template, target);
    fclose(out);
    return text;
}

static void print_names(FILE *out, const struct ef_event *event)
{
    if (event->name_count == 0)
        fputs(": not a task that a user's fence may judge", out);
    for (size_t i = 0; i < event->name_count; i++) {
        const struct ef_event_name *item = &event->names[i];

        fprintf(out, "%s%s%s%s(%s%s%s)", i == 0 ? ": " : ", ", item->name,
                item->truncated ? "..." : "", *item->name ? " " : "", ef_reason_name(item->reason),
                *item->rule ? ", " : "", item->rule);
    }
    if (event->omitted > 0)
        fprintf(out, ", and %" PRIu32 " more", event->omitted);
}

char *ef_event_describe(const struct ef_event *event)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = ef_open_memstream(&text, &size);

    if (ef_event_is_violation(event))
        fprintf(out, "%s ", ef_action_name(event->action));
    print_phrase(out, event, event->kind->line, NULL);
    if (ef_event_is_violation(event))
        fprintf(out, " by %s[%" PRIu32 "]", event->comm, event->pid);
    if (event->kind->fields & EF_FIELD_NAMES)
        print_names(out, event);
    if (*event->rule)
        fprintf(out, " (%s)", event->rule);
    if (*event->fence.pod)
        fprintf(out, " [%s on container %s of pod %s/%s]", event->fence.policy,
                event->fence.container, event->fence.kubernetes_namespace, event->fence.pod);
    else if (*event->fence.container)
        fprintf(out, " [%s on container %s]", event->fence.policy, event->fence.container);
    else if (event->has_fence)
        fprintf(out, " [%s on %s]", event->fence.policy, event->fence.path);
    fclose(out);
    return text;
}

/*
 * Prints how many of the kernel's records a second become lines of JSON, with no kernel involved.
 */
#include <stdio.h>
#include <string.h>

#include "daemon/events/history.h"
#include "daemon/loop.h"
#include "event/json.h"
#include "event/record.h"

#define EVENTS 200000

struct sample {
    struct ef_record record;
    char text[256];
};

static size_t add_name(char *text, const char *name, enum ef_reason reason, uint16_t rule)
{
    struct ef_record_name header = {rule, (uint8_t)reason, false, (uint8_t)strlen(name)};

    memcpy(text, &header, sizeof(header));
    return (size_t)(stpcpy(text + sizeof(header), name) - text);
}

/* A refused exec with two names. */
static size_t make_sample(struct sample *sample)
{
    static const char program[] = "/usr/bin/dash";
    static const char cgroup[] = "/system.slice/agents.service";
    size_t size = add_name(sample->text, "DATABASE_URL", EF_REASON_NOT_ALLOWED, EF_NO_RULE);

    size += add_name(sample->text + size, "NPM_TOKEN", EF_REASON_DENIED, 0);
    sample->record = (struct ef_record){
        .pid = 412,
        .ppid = 400,
        .uid = 1000,
        .comm = "python3",
        .names_size = (uint16_t)size,
        .program_size = sizeof(program) - 1,
        .cgroup_size = sizeof(cgroup) - 1,
        .fence_size = sizeof(cgroup) - 1,
    };
    return (size_t)(stpcpy(stpcpy(sample->text + size, program), cgroup) - (char *)sample);
}

int main(void)
{
    struct ef_rule rule = {EF_KEYWORD_DENY, .variable.name = "*_TOKEN", .file = "secrets.policy",
                           .line = 7};
    const struct ef_policy policy = {.name = "ci-gate", .rules = &rule, .rule_count = 1};
    struct sample sample;
    struct ef_history history;
    size_t size = make_sample(&sample);
    FILE *out = fopen("/dev/null", "we");
    uint64_t start = ef_now();

    if (!out)
        return 1;
    setvbuf(out, NULL, _IONBF, 0); /* the events file gets a write for each */
    ef_history_init(&history);
    for (int i = 0; i < EVENTS; i++) {
        EF_EVENT struct ef_event *event = ef_event_from_record(&sample.record, size, &policy, 0);
        EF_FREE char *line = ef_event_to_line(event);

        ef_history_add(&history, 1, event, line);
        fputs(line, out);
    }
    printf("%llu\n", EVENTS * EF_SECOND / (ef_now() - start));
    ef_history_clear(&history);
    return fclose(out) != 0;
}

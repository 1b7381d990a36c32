#include "event/record.h"

#include <string.h>

#include "base/escape.h"

static const char *keep_bytes(struct ef_event *event, const char *bytes, size_t length)
{
    return ef_event_keep(event, ef_escape(bytes, length));
}

static const char *keep_location(struct ef_event *event, const struct ef_rule *rule)
{
    EF_FREE char *location = rule ? ef_rule_location(rule) : NULL;

    return location ? keep_bytes(event, location, strlen(location)) : "";
}

static const struct ef_rule *rule_at(const struct ef_policy *policy, size_t index)
{
    return policy && index < policy->rule_count ? &policy->rules[index] : NULL;
}

static struct ef_event_name *add_name(struct ef_event *event, const char *name, size_t length,
                                      enum ef_reason reason, const struct ef_rule *rule)
{
    struct ef_event_name *item = EF_APPEND(event->names, event->name_count);

    item->name = keep_bytes(event, name, length);
    item->reason = reason;
    item->rule = keep_location(event, rule);
    return item;
}

static void add_recorded_names(struct ef_event *event, const struct ef_record *record,
                               const struct ef_policy *policy)
{
    const char *text = (const char *)(record + 1);
    struct ef_record_name name;

    for (size_t at = 0; at + sizeof(name) <= record->names_size; at += sizeof(name) + name.length) {
        memcpy(&name, text + at, sizeof(name));
        if (at + sizeof(name) + name.length > record->names_size || name.reason >= EF_REASON_COUNT)
            break;

        struct ef_event_name *item = add_name(event, text + at + sizeof(name), name.length,
                                              name.reason, rule_at(policy, name.rule));

        item->truncated = name.truncated;
    }
}

static void add_names(struct ef_event *event, const struct ef_record *record,
                      const struct ef_policy *policy)
{
    add_recorded_names(event, record, policy);
    for (unsigned bit = 0; record->missing && bit < EF_REQUIRED_MAX; bit++) {
        bool known = policy && bit < policy->required.count;
        const char *name = known ? policy->required.items[bit] : "";

        if (record->missing >> bit & 1)
            add_name(event, name, strlen(name), EF_REASON_MISSING,
                     known ? ef_policy_find(policy, EF_KEYWORD_REQUIRE, name) : NULL);
    }
    if (record->unreadable)
        add_name(event, "", 0, EF_REASON_UNREADABLE, NULL);
    event->omitted = record->omitted;
}

static bool is_whole(const struct ef_record *record, size_t size)
{
    return size >= sizeof(*record) &&
           size == sizeof(*record) + record->names_size + record->program_size +
                       record->cgroup_size + record->path_size &&
           record->fence_size <= record->cgroup_size && record->kind < EF_KIND_COUNT &&
           record->action < EF_ACTION_COUNT && record->caller < EF_CALLER_COUNT;
}

struct ef_event *ef_event_from_record(const struct ef_record *record, size_t size,
                                      const struct ef_policy *policy, int64_t clock_offset)
{
    if (!is_whole(record, size))
        return NULL;

    const char *program = (const char *)(record + 1) + record->names_size;
    const char *cgroup = program + record->program_size;
    const char *path = cgroup + record->cgroup_size;
    struct ef_event *event =
        ef_event_new(ef_kind_info(record->kind), (int64_t)record->time + clock_offset);

    event->has_fence = true;
    event->fence.policy = policy ? keep_bytes(event, policy->name, strlen(policy->name)) : "";
    event->fence.owner = record->owner;
    event->fence.path = keep_bytes(event, cgroup, record->fence_size);
    event->action = record->action;
    event->caller = record->caller;
    event->cgroup = keep_bytes(event, cgroup, record->cgroup_size);
    event->comm = keep_bytes(event, record->comm, strnlen(record->comm, sizeof(record->comm)));
    event->program = keep_bytes(event, program, record->program_size);
    event->pid = record->pid;
    event->ppid = record->ppid;
    event->uid = record->uid;
    event->target_pid = record->target_pid;
    if (event->kind->fields & EF_FIELD_SIGNAL)
        event->signal = record->detail;
    if ((event->kind->fields & EF_FIELD_OPERATION) &&
        EF_DETAIL_OPERATION(record->detail) < EF_FILE_OPERATION_COUNT &&
        EF_DETAIL_CAUSE(record->detail) < EF_CAUSE_COUNT) {
        event->operation = EF_DETAIL_OPERATION(record->detail);
        event->cause = EF_DETAIL_CAUSE(record->detail);
    }
    event->path = keep_bytes(event, path, record->path_size);
    if (event->kind->fields & EF_FIELD_RULE)
        event->rule = keep_location(event, rule_at(policy, record->rule));
    if (event->kind->fields & EF_FIELD_NAMES)
        add_names(event, record, policy);
    return event;
}

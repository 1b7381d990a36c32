#include "event/json.h"

#include <string.h>

#include "base/json.h"
#include "policy/policy.h"

static void put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new_nocheck(object, key, json_string_nocheck(text));
}

static void put_number(json_t *object, const char *key, uint64_t number)
{
    json_object_set_new_nocheck(object, key, json_integer((json_int_t)number));
}

static void put_names(json_t *object, const struct ef_event *event)
{
    json_t *names = json_array();

    for (size_t i = 0; i < event->name_count; i++) {
        const struct ef_event_name *name = &event->names[i];
        json_t *item = json_object();

        put_text(item, "name", name->name);
        put_text(item, "reason", ef_reason_name(name->reason));
        if (*name->rule)
            put_text(item, "rule", name->rule);
        if (name->truncated)
            json_object_set_new_nocheck(item, "truncated", json_true());
        json_array_append_new(names, item);
    }
    json_object_set_new_nocheck(object, "names", names);
    put_number(object, "omitted", event->omitted);
}

static void put_caller(json_t *object, const struct ef_event *event)
{
    put_text(object, "cgroup", event->cgroup);
    put_number(object, "pid", event->pid);
    put_number(object, "ppid", event->ppid);
    put_number(object, "uid", event->uid);
    put_text(object, "comm", event->comm);
    put_text(object, "caller", ef_caller_name(event->caller));
    put_text(object, "program", event->program);
}

static void put_fields_of_kind(json_t *object, const struct ef_event *event)
{
    unsigned fields = event->kind->fields;

    if (fields & EF_FIELD_NAMES)
        put_names(object, event);
    if (fields & EF_FIELD_TARGET_PID)
        put_number(object, "target_pid", event->target_pid);
    if (fields & EF_FIELD_SIGNAL)
        put_number(object, "signal", event->signal);
    if (fields & EF_FIELD_PATH)
        put_text(object, "path", event->path);
    if ((fields & EF_FIELD_RULE) && *event->rule)
        put_text(object, "rule", event->rule);
    if ((fields & EF_FIELD_OPERATION) && event->operation) {
        put_text(object, "operation", ef_operation_name(event->operation));
        put_text(object, "cause", ef_cause_name(event->cause));
    }
    if (fields & EF_FIELD_COUNT)
        put_number(object, "count", event->count);
}

json_t *ef_event_to_json(const struct ef_event *event)
{
    json_t *object = json_object();

    put_number(object, "v", EF_EVENT_FORMAT);
    put_text(object, "time", event->time);
    put_text(object, "kind", event->kind->name);
    if (ef_event_is_violation(event))
        put_text(object, "action", ef_action_name(event->action));
    if (event->has_fence) {
        put_text(object, "policy", event->fence.policy);
        put_number(object, "owner", event->fence.owner);
        put_text(object, "fence", event->fence.path);
    }
    if (*event->fence.container)
        put_text(object, "container", event->fence.container);
    if (*event->fence.pod) {
        put_text(object, "namespace", event->fence.kubernetes_namespace);
        put_text(object, "pod", event->fence.pod);
    }
    if (ef_event_is_violation(event))
        put_caller(object, event);
    put_fields_of_kind(object, event);
    return object;
}

char *ef_event_to_line(const struct ef_event *event)
{
    json_auto_t *object = ef_event_to_json(event);

    return ef_json_line(object);
}

/* Each read_ function returns the first field whose word is unknown, or NULL. */
static const char *read_names(struct ef_event *event, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const json_t *item = json_array_get(names, i);
        const char *reason = ef_json_string(item, "reason");
        struct ef_event_name *name = EF_APPEND(event->names, event->name_count);

        name->name = ef_json_string(item, "name");
        name->rule = ef_json_string(item, "rule");
        name->truncated = json_is_true(json_object_get(item, "truncated"));
        name->reason = EF_REASON_MALFORMED;
        while (strcmp(ef_reason_name(name->reason), reason) != 0) {
            if (++name->reason == EF_REASON_COUNT)
                return "reason";
        }
    }
    return NULL;
}

static const char *read_violation(struct ef_event *event, const json_t *object)
{
    event->cgroup = ef_json_string(object, "cgroup");
    event->comm = ef_json_string(object, "comm");
    event->program = ef_json_string(object, "program");
    event->pid = (uint32_t)ef_json_number(object, "pid");
    event->ppid = (uint32_t)ef_json_number(object, "ppid");
    event->uid = (uid_t)ef_json_number(object, "uid");
    event->action = 0;
    while (strcmp(ef_action_name(event->action), ef_json_string(object, "action")) != 0) {
        if (++event->action == EF_ACTION_COUNT)
            return "action";
    }
    event->caller = 0;
    while (strcmp(ef_caller_name(event->caller), ef_json_string(object, "caller")) != 0) {
        if (++event->caller == EF_CALLER_COUNT)
            return "caller";
    }
    return NULL;
}

/* Either field may be missing, since "" is the name of 0. */
static const char *read_operation(struct ef_event *event, const json_t *object)
{
    while (strcmp(ef_operation_name(event->operation), ef_json_string(object, "operation")) != 0) {
        if (++event->operation == EF_FILE_OPERATION_COUNT)
            return "operation";
    }
    while (strcmp(ef_cause_name(event->cause), ef_json_string(object, "cause")) != 0) {
        if (++event->cause == EF_CAUSE_COUNT)
            return "cause";
    }
    return NULL;
}

static const char *read_fields_of_kind(struct ef_event *event, const json_t *object)
{
    unsigned fields = event->kind->fields;
    const char *unknown = NULL;

    if (fields & EF_FIELD_NAMES) {
        unknown = read_names(event, json_object_get(object, "names"));
        event->omitted = (uint32_t)ef_json_number(object, "omitted");
    }
    if (fields & EF_FIELD_TARGET_PID)
        event->target_pid = (uint32_t)ef_json_number(object, "target_pid");
    if (fields & EF_FIELD_SIGNAL)
        event->signal = (uint32_t)ef_json_number(object, "signal");
    if (fields & EF_FIELD_PATH)
        event->path = ef_json_string(object, "path");
    if (fields & EF_FIELD_RULE)
        event->rule = ef_json_string(object, "rule");
    if (fields & EF_FIELD_COUNT)
        event->count = (uint64_t)ef_json_number(object, "count");
    return !unknown && (fields & EF_FIELD_OPERATION) ? read_operation(event, object) : unknown;
}

/* The strings are not copied: they stay in the object, to which the event holds a reference. */
static const char *read_event(struct ef_event *event, json_t *object)
{
    const char *unknown = ef_event_is_violation(event) ? read_violation(event, object) : NULL;

    event->original = json_incref(object);
    event->time = ef_json_string(object, "time");
    event->has_fence = json_is_string(json_object_get(object, "fence"));
    event->fence.policy = ef_json_string(object, "policy");
    event->fence.owner = (uid_t)ef_json_number(object, "owner");
    event->fence.path = ef_json_string(object, "fence");
    event->fence.container = ef_json_string(object, "container");
    event->fence.kubernetes_namespace = ef_json_string(object, "namespace");
    event->fence.pod = ef_json_string(object, "pod");
    return unknown ? unknown : read_fields_of_kind(event, object);
}

int ef_event_from_json(json_t *object, struct ef_event **event, struct ef_error *error)
{
    const struct ef_kind_info *kind = ef_kind_find(ef_json_string(object, "kind"));
    EF_EVENT struct ef_event *typed = kind ? ef_event_new(kind, 0) : NULL;
    const char *unknown = typed ? read_event(typed, object) : "kind";

    if (unknown)
        return ef_fail(error, -EINVAL,
                       "an event's \"%s\" is unknown to envfence " EF_VERSION
                       "; read the event with the release that made it",
                       unknown);
    *event = EF_TAKE(typed);
    return 0;
}

struct ef_event *ef_event_copy(const struct ef_event *event)
{
    json_auto_t *object = ef_event_to_json(event);
    struct ef_event *copy = ef_event_new(event->kind, 0);

    /* The words come from our own tables, so none is unknown. */
    read_event(copy, object);
    return copy;
}

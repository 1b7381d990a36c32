/*
 * An event, as docs/events.md describes it. It comes from the kernel's record (record.h), from JSON
 * (json.h) or from a constructor below. Every string in it is escaped, and none is NULL.
 */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <sys/types.h>

#include "abi/record.h"
#include "base/memory.h"
#include "event/kinds.h"

#define EF_EVENT_FORMAT 1 /* the `v` of each event */

struct ef_event_name {
    const char *name;
    enum ef_reason reason;
    const char *rule; /* "file:line", or empty */
    bool truncated;
};

/* How an event names its fence. */
struct ef_fence_label {
    const char *policy;
    uid_t owner;
    const char *path;
    /* Empty unless it is a container's, or a pod's. A label that is passed in may have NULL. */
    const char *container;
    const char *kubernetes_namespace;
    const char *pod;
};

struct ef_event {
    const struct ef_kind_info *kind;
    const char *time; /* in UTC, in a form that sorts as text */
    bool has_fence;
    struct ef_fence_label fence;
    /* Only a violation has these. In other events, `action` and `caller` are ..._COUNT. */
    enum ef_action action;
    enum ef_caller caller;
    const char *cgroup;
    const char *comm;
    const char *program;
    uint32_t pid;
    uint32_t ppid;
    uid_t uid;
    /* An event has each of these only if its row in the table of kinds lists the field. */
    struct ef_event_name *names;
    size_t name_count;
    uint32_t omitted;
    uint32_t target_pid;
    uint32_t signal;
    const char *path;
    const char *rule;
    enum ef_operation_on_file operation; /* 0 if the event does not say; so is `cause` */
    enum ef_file_cause cause;
    uint64_t count;
    /* These own the strings above: the JSON that the event was read from, or else `texts`. */
    json_t *original;
    char **texts;
    size_t text_count;
};

/* Marks a `struct ef_event *` that owns its event. */
#define EF_EVENT EF_AUTO(ef_event_release)

/* Gets each event of a stream or a file. An error ends the reading. */
typedef int ef_event_visitor(const struct ef_event *event, void *context);

/* Returns an event with only its kind and its time, which is in nanoseconds since 1970. */
struct ef_event *ef_event_new(const struct ef_kind_info *kind, int64_t time);
/* Makes the event the owner of a heap string, and returns that string. */
const char *ef_event_keep(struct ef_event *event, char *text);

/* Frees the event, if there is one, and leaves NULL. */
void ef_event_release(struct ef_event **event);

/* Events of this moment. `fence` may be NULL. */
struct ef_event *ef_event_lost(const struct ef_fence_label *fence, uint64_t count);
struct ef_event *ef_event_skipped(uint64_t count);

/* Returns NULL if it names no fence. */
const struct ef_fence_label *ef_event_fence(const struct ef_event *event);
/* Returns how many violations it stands for, which is what losing it adds to a `lost` count. */
uint64_t ef_event_weight(const struct ef_event *event);
bool ef_event_is_violation(const struct ef_event *event);
/* The process did not get what it asked for. */
bool ef_event_is_refusal(const struct ef_event *event);
/*
 * Whether the event is expected, and no sign of trouble: a holder's key was stripped from a program
 * that it started, `ps` tried to read an environ, or a shell or Python tried to use its history or
 * cache.
 */
bool ef_event_is_routine(const struct ef_event *event);
/* In seconds since 1970, or 0 if its time cannot be read. */
time_t ef_event_seconds(const struct ef_event *event);
/* Returns its time for people, in the local zone, or as it stands if it cannot be read. */
char *ef_event_local_time(const struct ef_event *event);

const char *ef_action_name(enum ef_action action);
const char *ef_caller_name(enum ef_caller caller);
/* Both are "" for 0. */
const char *ef_operation_name(enum ef_operation_on_file operation);
const char *ef_cause_name(enum ef_file_cause cause);

/* What to add to CLOCK_BOOTTIME for the time of day, in nanoseconds. */
int64_t ef_event_clock_offset(void);

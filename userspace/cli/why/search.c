#include "cli/why/search.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/file.h"
#include "control/client.h"
#include "event/json.h"
#include "event/saved.h"
#include "host/cgroup.h"
#include "host/query.h"

void ef_search_clear(struct ef_search *search)
{
    for (size_t i = 0; i <= EF_CANDIDATES; i++) {
        ef_event_release(&search->own.events[i]);
        ef_event_release(&search->children.events[i]);
    }
    free(search->only_within);
}

static void add_candidate(struct ef_candidates *list, const struct ef_event *event, bool by_time)
{
    size_t position = list->count++;

    for (; by_time && position > 0 && strcmp(list->events[position - 1]->time, event->time) > 0;
         position--)
        list->events[position] = list->events[position - 1];
    list->events[position] = ef_event_copy(event);
    if (list->count <= EF_CANDIDATES)
        return;
    ef_event_release(&list->events[0]);
    list->count--;
    for (size_t i = 0; i < list->count; i++)
        list->events[i] = EF_TAKE(list->events[i + 1]);
}

static bool mentions(const struct ef_event *event, const char *word)
{
    for (size_t i = 0; i < event->name_count; i++) {
        if (strcmp(event->names[i].name, word) == 0)
            return true;
    }
    return strcmp(event->path, word) == 0 || strcmp(basename(event->path), word) == 0 ||
           strcmp(basename(event->program), word) == 0;
}

static int consider(const struct ef_event *event, void *context)
{
    struct ef_search *search = context;
    const char *within = search->only_within;
    bool own = search->pid == 0 || event->pid == search->pid;

    if (within && (strcmp(event->fence.path, within) == 0 ||
                   !ef_cgroup_path_contains(within, event->fence.path)))
        return 0;
    if (!ef_event_is_violation(event)) {
        search->lost += (long long)ef_event_weight(event);
    } else if (!search->pid && !search->word && ef_event_is_routine(event)) {
        search->routine++;
    } else if (search->word ? mentions(event, search->word) : own || event->ppid == search->pid) {
        /* The fences below the caller come as a second list, to be merged by time. */
        add_candidate(own ? &search->own : &search->children, event, within != NULL);
        search->lost = 0;
    }
    return 0;
}

/* Escaped, as in events. */
static char *own_cgroup(void)
{
    EF_FREE char *lines = NULL;

    if (ef_file_read(AT_FDCWD, "/proc/self/cgroup", 1U << 16, &lines, NULL) < 0)
        return NULL;

    const char *unified = strstr(lines, "0::/");

    return unified ? ef_escape(unified + 3, strcspn(unified + 3, "\n")) : NULL;
}

/* Inside a fence only its own events count, and those of the fences that were made within it. */
static int ask_daemon(struct ef_search *search, struct ef_error *error)
{
    int result = ef_daemon_events(json_pack("{s:b}", "enclosing", true), consider, search, error);

    if (result < 0 || !ef_query_is_fenced())
        return result;
    search->only_within = own_cgroup();
    return search->only_within ? ef_daemon_events(json_object(), consider, search, error) : 0;
}

int ef_search_run(struct ef_search *search, const char *file, struct ef_error *error)
{
    return file ? ef_saved_events_read(file, consider, search, error) : ask_daemon(search, error);
}

#include "cli/why/search.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "agent/setup.h"
#include "base/descriptor.h"
#include "base/escape.h"
#include "base/file.h"
#include "control/client.h"
#include "event/json.h"
#include "event/saved.h"
#include "host/cgroup.h"
#include "host/query.h"

#define PIPE_MILLISECONDS 20000
#define PIPE_SIZE_MAX (64U << 20)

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

/* The word may be the whole path, or its last components as typed in any folder. */
static bool names_path(const char *word, const char *path)
{
    while (strncmp(word, "./", 2) == 0 || strncmp(word, "../", 3) == 0)
        word = strchr(word, '/') + 1;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        if (strcmp(slash + 1, word) == 0)
            return true;
    }
    return *word && strcmp(path, word) == 0;
}

static bool mentions(const struct ef_event *event, const char *word)
{
    for (size_t i = 0; i < event->name_count; i++) {
        if (strcmp(event->names[i].name, word) == 0)
            return true;
    }
    return names_path(word, event->path) || names_path(word, event->program);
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

/* An agent's own sandbox may forbid every socket. `run` then asks the daemon in our place. */
static int read_pipe(struct ef_search *search, const char *path, json_t **answer)
{
    EF_CLOSE int pipe = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    EF_FREE char *text = NULL;
    json_t *object = NULL;
    size_t index = 0;

    if (pipe < 0 ||
        poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, PIPE_MILLISECONDS) <= 0 ||
        fcntl(pipe, F_SETFL, 0) < 0 || ef_fd_read(pipe, PIPE_SIZE_MAX, &text, NULL) < 0 ||
        !(*answer = json_loads(text, 0, NULL)))
        return -EIO;
    json_array_foreach (json_object_get(*answer, "events"), index, object) {
        EF_EVENT struct ef_event *event = NULL;

        if (ef_event_from_json(object, &event, &(struct ef_error){0}) == 0)
            consider(event, search);
    }
    return 0;
}

int ef_search_run(struct ef_search *search, const char *file, json_t **answer,
                  struct ef_error *error)
{
    const char *pipe = getenv(EF_WHY_VARIABLE);

    if (file)
        return ef_saved_events_read(file, consider, search, error);

    int result = ef_daemon_ask(EF_VERB_RUNS, NULL, NULL, answer, error);

    if (result == 0)
        return ask_daemon(search, error);
    json_decref(EF_TAKE(*answer));
    return pipe && read_pipe(search, pipe, answer) == 0 ? 0 : result;
}

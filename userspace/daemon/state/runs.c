#include "daemon/state/runs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/date.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "base/json.h"
#include "daemon/loop.h"
#include "event/event.h"
#include "host/cgroup.h"
#include "loader/maps.h"

#define LISTED_MAX 16

/* Reads cgroup.events, which also clears its EPOLLPRI. */
static bool is_empty(int events)
{
    char text[256] = "";

    return pread(events, text, sizeof(text) - 1, 0) > 0 && strstr(text, "populated 0");
}

/* Removes only the cgroup. The kernel then sends a notice, which leads to ef_runs_retire. */
static void remove_if_empty(const struct ef_run *run)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;

    if (run->watch && is_empty(ef_sd.event_source_get_io_fd(run->watch)) &&
        ef_cgroup_open_id(run->runs->registry->guard->cgroups, run->fence, &cgroup) == 0)
        ef_cgroup_remove(&cgroup);
}

static int on_change(sd_event_source *source, int fd, uint32_t events, void *context)
{
    (void)source;
    (void)fd;
    (void)events;
    remove_if_empty(context);
    return 0;
}

void ef_runs_watch(struct ef_runs *runs, struct ef_fence_entry *entry)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;

    /* A daemon that died during a canary exec has left a fence that must go in the same way. */
    if (entry->origin != EF_ORIGIN_RUN && entry->origin != EF_ORIGIN_CANARY)
        return;

    struct ef_run *run = entry->run = ef_alloc(1, sizeof(*run));

    *run = (struct ef_run){.runs = runs, .fence = entry->id};
    if (ef_cgroup_open_id(runs->registry->guard->cgroups, entry->id, &cgroup) < 0)
        return;

    EF_CLOSE int events = ef_file_open_beneath(cgroup.fd, "cgroup.events", O_RDONLY);

    /* Edge-triggered: the file of a removed cgroup signals for ever. A new one signals once. */
    if (events >= 0 && ef_sd.event_add_io(runs->cleanups.loop, &run->watch, events,
                                          EPOLLPRI | EPOLLET, on_change, run) >= 0) {
        ef_sd.event_source_set_io_fd_own(run->watch, true);
        ef_take_fd(&events);
    }
}

static void clear_summary(struct ef_run_summary *summary)
{
    free(summary->text);
    free(summary->cgroup);
    *summary = (struct ef_run_summary){0};
}

static void forget(struct ef_fence_entry *entry)
{
    EF_FREE struct ef_run *run = EF_TAKE(entry->run);

    if (!run)
        return;
    ef_sd.event_source_disable_unref(run->watch);
    free(run->private_folder);
    clear_summary(&run->summary);
}

void ef_runs_retire(struct ef_runs *runs, struct ef_fence_entry *entry, const struct ef_fence *last)
{
    if (last && entry->origin == EF_ORIGIN_RUN) {
        struct ef_finished_run *finished =
            &runs->finished[runs->finished_count++ % EF_COUNT(runs->finished)];

        clear_summary(&finished->summary);
        *finished = (struct ef_finished_run){entry->id, ef_counters_sum(&last->counters),
                                             entry->owner, entry->run->summary};
        entry->run->summary = (struct ef_run_summary){0};
    }
    if (entry->run && entry->run->private_folder)
        ef_private_remove(&runs->cleanups, entry->id, entry->run->private_folder);
    forget(entry);
}

void ef_runs_adopt_folders(struct ef_runs *runs)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    ef_folder_list(AT_FDCWD, EF_PRIVATE_FOLDER, &names);
    for (size_t i = 0; i < names.count; i++) {
        EF_FREE char *folder = ef_format(EF_PRIVATE_FOLDER "/%s", names.items[i]);
        uint64_t fence = strtoull(names.items[i], NULL, 10);
        const struct ef_fence_entry *entry = ef_registry_find(runs->registry, fence);

        if (!entry || entry->origin != EF_ORIGIN_RUN)
            ef_private_remove(&runs->cleanups, fence, folder);
        else if (!entry->run->private_folder)
            entry->run->private_folder = EF_TAKE(folder);
    }
}

void ef_runs_finish(const struct ef_runs *runs, uint64_t fence, uid_t user)
{
    const struct ef_fence_entry *entry = ef_registry_find(runs->registry, fence);

    if (entry && entry->run && (user == 0 || user == entry->owner))
        remove_if_empty(entry->run);
}

int ef_runs_count_violations(const struct ef_runs *runs, uint64_t fence, uid_t user,
                             uint64_t *violations, struct ef_error *error)
{
    const struct ef_finished_run *found = NULL;
    struct ef_finished_run living;
    struct ef_fence state;

    if (ef_guard_read_fence(runs->registry->guard, fence, &state) == 0 &&
        state.origin == EF_ORIGIN_RUN) {
        living =
            (struct ef_finished_run){fence, ef_counters_sum(&state.counters), state.owner, {0}};
        found = &living;
    }
    for (size_t i = 0; !found && i < EF_COUNT(runs->finished) && i < runs->finished_count; i++) {
        if (runs->finished[i].fence == fence)
            found = &runs->finished[i];
    }
    if (!found || (user != 0 && user != found->owner))
        return ef_fail(error, -ENOENT, "the daemon no longer knows this fence");
    *violations = found->violations;
    return 0;
}

void ef_runs_close(struct ef_runs *runs)
{
    struct ef_fence_entry *entry = NULL;

    TAILQ_FOREACH (entry, &runs->registry->fences, all)
        forget(entry);
    for (size_t i = 0; i < EF_COUNT(runs->finished); i++)
        clear_summary(&runs->finished[i].summary);
    ef_private_clear(&runs->cleanups);
}

struct candidate {
    uint64_t fence;
    const struct ef_run_summary *summary;
};

void ef_run_summaries_keep(struct ef_fence_entry *entry, const char *text)
{
    if (text)
        entry->run->summary = (struct ef_run_summary){ef_strdup(text), ef_strdup(entry->path),
                                                      ef_clock_nanoseconds(CLOCK_REALTIME)};
}

static int compare_starts(const void *a, const void *b)
{
    int64_t left = ((const struct candidate *)a)->summary->started;
    int64_t right = ((const struct candidate *)b)->summary->started;

    return (left > right) - (left < right);
}

static json_t *describe(const struct ef_guard *guard, const struct candidate *run)
{
    json_t *object = json_loads(run->summary->text, 0, NULL);
    struct ef_setuid_exec exec;

    json_object_set_new(object, "cgroup", ef_json_text(run->summary->cgroup));
    json_object_set_new(object, "started", json_integer(run->summary->started));
    if (ef_guard_read_setuid(guard, run->fence, &exec) == 0)
        json_object_set_new(
            object, "setuid",
            json_pack("{s:o, s:I}", "name",
                      ef_json_bytes(exec.name, strnlen(exec.name, sizeof(exec.name))), "time",
                      (json_int_t)exec.time + ef_event_clock_offset()));
    return object;
}

static bool is_among(uint64_t fence, const uint64_t *fences, size_t count)
{
    while (count > 0 && fences[count - 1] != fence)
        count--;
    return count > 0;
}

json_t *ef_run_summaries_list(const struct ef_runs *runs, uid_t user, const uint64_t *around,
                              size_t around_count)
{
    EF_FREE struct candidate *found = NULL;
    const struct ef_fence_entry *entry = NULL;
    json_t *list = json_array();
    size_t count = 0;

    TAILQ_FOREACH (entry, &runs->registry->fences, all) {
        if (entry->run && entry->run->summary.text && entry->owner == user &&
            (around_count == 0 || is_among(entry->id, around, around_count)))
            *EF_APPEND(found, count) = (struct candidate){entry->id, &entry->run->summary};
    }
    for (size_t i = 0; around_count == 0 && i < EF_COUNT(runs->finished); i++) {
        if (runs->finished[i].summary.text && runs->finished[i].owner == user)
            *EF_APPEND(found, count) =
                (struct candidate){runs->finished[i].fence, &runs->finished[i].summary};
    }
    if (count > 0)
        qsort(found, count, sizeof(*found), compare_starts);
    for (size_t i = count > LISTED_MAX ? count - LISTED_MAX : 0; i < count; i++)
        json_array_append_new(list, describe(runs->registry->guard, &found[i]));
    return list;
}

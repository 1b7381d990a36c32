#include "daemon/state/run_summaries.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/json.h"
#include "event/event.h"
#include "loader/maps.h"

#define LISTED_MAX 16

struct candidate {
    uint64_t fence;
    const struct ef_run_summary *summary;
};

void ef_run_summaries_keep(struct ef_fence_entry *entry, const char *text)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    if (text)
        entry->run->summary = (struct ef_run_summary){ef_strdup(text), ef_strdup(entry->path),
                                                      now.tv_sec * 1000000000LL + now.tv_nsec};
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

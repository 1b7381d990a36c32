#include "daemon/requests/status.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "daemon/registry/fences.h"
#include "daemon/state/fence_records.h"
#include "daemon/state/runs.h"
#include "event/event.h"
#include "loader/maps.h"

#define FORMAT_VERSION 1
#define SEARCH_BUDGET 50000 /* processes that one request looks at */
#define CGROUP_COST 10      /* as processes */

struct search {
    const struct ef_guard *guard;
    uint64_t fence;
    uint32_t epoch;
    json_t *outsiders;
    long budget;
};

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static json_t *counters_of(const struct ef_counters *counters)
{
    json_t *kinds = json_object();

    for (enum ef_kind kind = 0; kind < EF_KIND_COUNT; kind++) {
        json_t *actions = json_object();

        for (enum ef_action action = 0; action < EF_ACTION_COUNT; action++)
            put(actions, ef_action_name(action),
                json_integer((json_int_t)counters->of[kind][action]));
        put(kinds, ef_kind_name(kind), actions);
    }
    return kinds;
}

static int collect_outsiders(const struct ef_cgroup *cgroup, void *context)
{
    struct search *search = context;
    EF_FREE pid_t *pids = NULL;
    size_t count = 0;

    ef_cgroup_processes(cgroup, &pids, &count);
    search->budget -= CGROUP_COST + (long)count;
    if (search->budget < 0)
        return -E2BIG;
    for (size_t i = 0; i < count; i++) {
        if (!ef_guard_is_insider(search->guard, pids[i], search->fence, search->epoch))
            json_array_append_new(search->outsiders, json_integer(pids[i]));
    }
    return 0;
}

/*
 * Returns 0 for a cgroup without children, which has `st_nlink` 2. That avoids listing it, which is
 * slow because of its many files.
 */
static unsigned depth_to_search(const struct ef_cgroup *cgroup)
{
    struct stat folder;

    return fstat(cgroup->fd, &folder) == 0 && folder.st_nlink == 2 ? 0 : EF_LEVELS;
}

static void add_outsiders(json_t *object, struct search *search)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;

    search->outsiders = json_array();
    put(object, "outsiders", search->outsiders);
    if (search->budget < 0 ||
        (ef_cgroup_open_id(search->guard->cgroups, search->fence, &cgroup) == 0 &&
         ef_cgroup_walk(&cgroup, depth_to_search(&cgroup), collect_outsiders, search) < 0))
        put(object, "outsiders_truncated", json_true());
}

static json_t *describe_fence(const struct ef_fence_entry *entry, const struct ef_fence *fence,
                              json_t *counters)
{
    static const char *const origins[] = {"tag", "run", "binding", "canary", "container"};
    _Static_assert(EF_COUNT(origins) == EF_ORIGIN_COUNT, "one for each origin");

    return json_pack(
        "{s:o, s:o, s:s, s:I, s:s, s:b, s:b, s:o}", "cgroup", ef_json_text(entry->path), "policy",
        ef_json_text(ef_loaded_image_name(entry->image)), "mode",
        ef_mode_name(fence->policy_ref.mode), "owner", (json_int_t)entry->owner, "origin",
        origins[entry->origin], "sealed", fence->policy_ref.guards & EF_GUARD_SEAL, "untracked",
        entry->untracked, "counters", counters);
}

static void add_summary(json_t *object, const struct ef_run *run)
{
    json_auto_t *summary = run && run->summary.text ? json_loads(run->summary.text, 0, NULL) : NULL;

    if (!summary)
        return;
    put(object, "command", json_string(ef_json_string(summary, "command")));
    put(object, "protects", json_string(ef_json_string(summary, "protects")));
}

static void add_container(json_t *object, const struct ef_fence_entry *entry)
{
    EF_AUTO(ef_container_clear) struct ef_container container = {0};

    if (entry->origin != EF_ORIGIN_CONTAINER ||
        ef_container_record_read(entry->id, &container, &(struct ef_error){0}) < 0)
        return;
    put(object, "container", json_string(container.name));
    if (*container.pod) {
        put(object, "namespace", json_string(container.kubernetes_namespace));
        put(object, "pod", json_string(container.pod));
    }
}

static json_t *list_fences(struct ef_registry *registry, uid_t user, bool outsiders)
{
    struct search search = {.guard = registry->guard, .budget = SEARCH_BUDGET};
    /* Most fences have counted nothing, and building the counters is most of the work for each. */
    json_auto_t *zeros = counters_of(&(struct ef_counters){0});
    json_t *fences = json_array();
    struct ef_fence_entry *entry = NULL;
    struct ef_fence fence;

    TAILQ_FOREACH (entry, &registry->fences, all) {
        if (ef_fences_read(registry, entry, &fence) < 0 || entry->origin == EF_ORIGIN_CANARY ||
            entry->being_made || (user != 0 && entry->owner != 0 && entry->owner != user))
            continue;

        bool counted = ef_counters_sum(&fence.counters) > 0;
        json_t *object = describe_fence(
            entry, &fence, counted ? counters_of(&fence.counters) : json_incref(zeros));

        if (user == 0 || entry->owner == user)
            add_summary(object, entry->run);
        add_container(object, entry);
        search.fence = entry->id;
        search.epoch = fence.policy_ref.epoch;
        if (outsiders)
            add_outsiders(object, &search);
        json_array_append_new(fences, object);
    }
    return fences;
}

static json_t *list_totals(const struct ef_totals *totals)
{
    const struct ef_total *total = NULL;
    json_t *list = json_array();

    STAILQ_FOREACH(total, &totals->all, all)
    json_array_append_new(list, json_pack("{s:o, s:o}", "policy", ef_json_text(total->policy),
                                          "counters", counters_of(&total->counters)));
    return list;
}

void ef_status_fill(struct ef_registry *registry, uid_t user, bool outsiders, json_t *status)
{
    const struct ef_guard *guard = registry->guard;
    const char *weakness = ef_backend_weakness(guard->programs.backend);

    put(status, "v", json_integer(FORMAT_VERSION));
    put(status, "live", json_true());
    put(status, "version", json_string(EF_VERSION));
    put(status, "backend", json_string(ef_backend_name(guard->programs.backend)));
    put(status, "weakness", weakness ? json_string(weakness) : json_null());
    put(status, "can_strip", json_true());
    put(status, "strip_by", json_string(guard->strips_in_daemon ? "daemon" : "kernel"));
    put(status, "daemon_pid", json_integer(getpid()));
    put(status, "lost", json_integer((json_int_t)guard->state->lost_reported));
    put(status, "skipped", json_integer((json_int_t)ef_guard_skipped(guard)));
    put(status, "unbound", json_integer((json_int_t)guard->state->unbound));
    put(status, "untracked", json_integer((json_int_t)guard->state->untracked));
    put(status, "images", json_integer((json_int_t)registry->images.count));
    put(status, "fences", list_fences(registry, user, outsiders));
    /* After the fences, whose reading brings the totals up to date. */
    put(status, "policies", list_totals(&registry->totals));
}

/* Only root is shown a policy's errors, since they quote a file that others may not read. */
static json_t *describe_binding(const struct ef_binding *binding,
                                const struct ef_bound_policy *policy, size_t cgroups, uid_t user)
{
    const char *fault = user == 0 && policy->errors ? policy->errors : binding->fault;

    return json_pack("{s:I, s:o, s:o, s:s, s:I, s:o}", "line", (json_int_t)binding->line, "pattern",
                     ef_json_text(binding->pattern), "policy", ef_json_text(binding->policy),
                     "state", ef_bound_state_name(policy->state), "cgroups", (json_int_t)cgroups,
                     "error", fault ? ef_json_message(fault) : json_null());
}

/* The cgroups are counted among the fences, so that no request walks the cgroup tree. */
void ef_status_add_bindings(const struct ef_registry *registry, const struct ef_bound *bound,
                            uid_t user, json_t *status)
{
    const struct ef_bindings *bindings = &bound->bindings;
    EF_FREE size_t *matches = ef_alloc(bindings->count + 1, sizeof(*matches));
    const struct ef_fence_entry *entry = NULL;
    json_t *list = json_array();

    TAILQ_FOREACH (entry, &registry->fences, all)
        matches[ef_bindings_match(bindings, entry->path)]++;
    for (size_t i = 0; i < bindings->count; i++)
        json_array_append_new(
            list, describe_binding(&bindings->items[i], &bound->policies[i], matches[i + 1], user));
    put(status, "bindings", list);
    put(status, "bindings_error", bindings->fault ? ef_json_message(bindings->fault) : json_null());
}

#include "daemon/registry/fences.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "host/cgroup.h"
#include "loader/maps.h"

int ef_fences_around(const struct ef_guard *guard, const struct ef_cgroup *cgroup,
                     uint64_t ids[EF_NESTING_MAX])
{
    EF_FREE uint64_t *ancestry = NULL;
    int result = ef_cgroup_ancestry(cgroup, &ancestry);
    int count = 0;

    for (unsigned i = 0; result == 0 && i < cgroup->level && i < EF_LEVELS; i++) {
        if (ef_guard_read_fence(guard, ancestry[i], &(struct ef_fence){0}) == -ENOENT)
            continue;
        if (ids && count < EF_NESTING_MAX)
            ids[count] = ancestry[i];
        count++;
    }
    return result < 0 ? result : count;
}

/* Never returns 0: no process record may match epoch 0. */
static uint32_t next_epoch(const struct ef_guard *guard)
{
    while (++guard->state->last_epoch == 0)
        ;
    return guard->state->last_epoch;
}

union ef_policy_ref ef_fences_new_ref(const struct ef_registry *registry,
                                      const struct ef_loaded_image *image, enum ef_mode mode)
{
    union ef_policy_ref ref = image->ref;

    ref.epoch = next_epoch(registry->guard);
    ref.mode = (uint8_t)mode;
    return ref;
}

int ef_fences_add(struct ef_registry *registry, const struct ef_cgroup *cgroup,
                  struct ef_loaded_image *image, struct ef_fence fence,
                  struct ef_fence_entry **entry, struct ef_error *error)
{
    if (cgroup->level >= EF_LEVELS)
        return ef_fail(error, -ERANGE, "a fence cannot lie more than %d cgroups deep",
                       EF_LEVELS - 1);
    fence.policy_ref = ef_fences_new_ref(registry, image, fence.policy_ref.mode);
    fence.level = (uint16_t)cgroup->level;

    int result = ef_guard_add_fence(registry->guard, cgroup->id, &fence);

    if (result == -E2BIG)
        return ef_fail(error, result, "this host has %d fences already", EF_FENCES_MAX);
    if (result < 0)
        return ef_fail(error, result, "cannot tag the cgroup: %m");
    *entry = ef_registry_add(registry, cgroup->id, &fence, cgroup->path);

    /* If the cgroup was removed before it was tagged, no rmdir will remove the tag: do it here. */
    if (faccessat(cgroup->fd, "cgroup.procs", F_OK, 0) < 0) {
        ef_guard_remove_fence(registry->guard, cgroup->id);
        return ef_fail(error, -ESTALE, "the cgroup has gone");
    }
    return 0;
}

int ef_fences_read(struct ef_registry *registry, struct ef_fence_entry *entry,
                   struct ef_fence *fence)
{
    int result = ef_guard_read_fence(registry->guard, entry->id, fence);

    if (result < 0)
        return result;
    ef_registry_account(registry, entry, &fence->counters);
    ef_registry_mark_untracked(registry, entry, fence->untracked != 0);
    return 0;
}

int ef_fences_swap(struct ef_registry *registry, struct ef_fence_entry *entry,
                   struct ef_loaded_image *image, enum ef_origin origin, struct ef_error *error)
{
    union ef_policy_ref ref = ef_fences_new_ref(registry, image, image->policy.mode);
    struct ef_fence fence;
    int result = ef_fences_read(registry, entry, &fence);

    /*
     * Keeping the epoch lets each process stay an insider. A switch from audit takes a new epoch,
     * which makes running processes outsiders, because audit let them keep their secrets.
     */
    if (result == 0 && (fence.policy_ref.mode != EF_MODE_AUDIT || ref.mode == EF_MODE_AUDIT))
        ref.epoch = fence.policy_ref.epoch;
    if (result == 0)
        result = ef_guard_swap_fence(registry->guard, entry->id, ref, origin);
    if (result == -ENOENT)
        return ef_fail(error, -ESTALE, "the cgroup has gone");
    if (result < 0)
        return ef_fail(error, result, "cannot swap the policy: %m");
    ef_registry_swap(registry, entry, image, origin);
    return 0;
}

void ef_fences_adopt(struct ef_registry *registry, uint64_t id, const struct ef_fence *fence)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;

    if (ef_registry_find(registry, id))
        return;

    int result = ef_cgroup_open_id(registry->guard->cgroups, id, &cgroup);
    struct ef_fence_entry *entry = ef_registry_add(registry, id, fence, cgroup.path);

    /*
     * The kernel announces a bound cgroup from within its mkdir, before it can be opened, which
     * then fails just as for one that has gone. Removing that tag would unfence the new cgroup.
     */
    if (result == -ESTALE && fence->origin == EF_ORIGIN_BINDING)
        ef_registry_mark_being_made(registry, entry, true);
    else if (result == -ESTALE)
        ef_guard_remove_fence(registry->guard, id);
}

void ef_fences_locate(struct ef_registry *registry)
{
    struct ef_fence_entry *entry = TAILQ_FIRST(&registry->fences);

    for (; entry && registry->being_made > 0; entry = TAILQ_NEXT(entry, all)) {
        EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;

        if (!entry->being_made ||
            ef_cgroup_open_id(registry->guard->cgroups, entry->id, &cgroup) == -ESTALE)
            continue;
        ef_registry_mark_being_made(registry, entry, false);
        if (cgroup.path) {
            free(entry->path);
            entry->path = EF_TAKE(cgroup.path);
        }
    }
}

static int do_nothing(const struct ef_cgroup *cgroup, void *context)
{
    (void)cgroup;
    (void)context;
    return 0;
}

void ef_fences_look_up_cgroups(const struct ef_guard *guard)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup root = EF_NO_CGROUP;

    if (ef_cgroup_open(guard->cgroups, "/", &root) == 0)
        ef_cgroup_walk(&root, guard->state->deepest, do_nothing, NULL);
}

int ef_fences_scan(struct ef_registry *registry)
{
    EF_FREE uint64_t *ids = NULL;
    size_t count = 0;
    struct ef_fence_entry *entry = NULL;
    struct ef_fence fence;
    int result = ef_map_list_keys(registry->guard->fences, &ids, &count);

    for (size_t i = 0; i < count; i++) {
        if (!ef_registry_find(registry, ids[i]) &&
            ef_guard_read_fence(registry->guard, ids[i], &fence) == 0)
            ef_fences_adopt(registry, ids[i], &fence);
    }
    TAILQ_FOREACH (entry, &registry->fences, all)
        entry->vanished = ef_fences_read(registry, entry, &fence) == -ENOENT;
    return result;
}

void ef_fences_retire_vanished(struct ef_registry *registry)
{
    for (struct ef_fence_entry *entry = TAILQ_FIRST(&registry->fences), *next; entry;
         entry = next) {
        next = TAILQ_NEXT(entry, all);
        if (entry->vanished)
            ef_registry_retire(registry, entry->id, NULL);
    }
}

static int check_processes(const struct ef_cgroup *cgroup, void *guard)
{
    EF_FREE pid_t *pids = NULL;
    size_t count = 0;
    int result = ef_cgroup_processes(cgroup, &pids, &count);

    for (size_t i = 0; result == 0 && i < count; i++)
        result = ef_guard_is_tracked(guard, pids[i]) ? 0 : -EAGAIN;
    return result;
}

/* A process without a record that forks during the search raises the count, and the reset fails. */
static bool recover(struct ef_guard *guard, uint64_t id)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
    struct ef_fence fence;

    return ef_guard_read_fence(guard, id, &fence) == 0 &&
           ef_cgroup_open_id(guard->cgroups, id, &cgroup) == 0 &&
           ef_cgroup_walk(&cgroup, EF_LEVELS, check_processes, guard) == 0 &&
           ef_guard_retrack_fence(guard, id, fence.untracked) == 0;
}

bool ef_fences_recover_untracked(struct ef_registry *registry)
{
    struct ef_fence_entry *entry = NULL;
    bool any_left = false;

    TAILQ_FOREACH (entry, &registry->fences, all) {
        if (entry->untracked && recover(registry->guard, entry->id))
            ef_registry_mark_untracked(registry, entry, false);
        any_left |= entry->untracked;
    }
    return any_left;
}

int ef_forbidden_cgroups_list(int mount, struct ef_strings *paths, struct ef_error *error)
{
    const pid_t pids[] = {1, getpid()};

    for (size_t i = 0; i < EF_COUNT(pids); i++) {
        EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
        int result = ef_cgroup_open_of(mount, pids[i], &cgroup);

        if (result < 0)
            return ef_fail(error, result, "cannot find the cgroup of PID %d: %m", pids[i]);
        ef_strings_add(paths, cgroup.path);
    }
    return 0;
}

int ef_forbidden_cgroups_check(const struct ef_strings *forbidden, const char *path,
                               struct ef_error *error)
{
    EF_FREE char *shown = ef_escape_text(path);

    if (strcmp(path, "/") == 0)
        return ef_fail(error, -EPERM,
                       "the root cgroup holds the whole host, PID 1 included, and cannot be a "
                       "fence; choose a cgroup below it");
    if (ef_cgroup_path_contains(path, forbidden->items[0]))
        return ef_fail(error, -EPERM,
                       "%s holds PID 1, which the guard could not stop; choose another cgroup",
                       shown);
    if (ef_cgroup_path_contains(path, forbidden->items[1]))
        return ef_fail(error, -EPERM,
                       "%s holds the daemon, which has to move processes outside it; choose "
                       "another cgroup",
                       shown);
    return 0;
}

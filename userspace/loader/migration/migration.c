#include "loader/migration/migration.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "host/cgroup.h"
#include "loader/migration/versions.h"
#include "loader/pins.h"

#define STATE "state"
#define NEXT_STATE "next-state"

/*
 * During a migration, each map that is replaced is pinned as `vNUMBER-NAME`. That pin of `state` is
 * made first and removed first, so the migration is under way while it exists.
 */
static char *aside(const struct ef_version *version, const char *name)
{
    return ef_format("v%u-%s", version->number, name);
}

static bool is_aside(const struct ef_version *version, const char *name)
{
    EF_FREE char *pin = aside(version, name);

    return ef_pin_exists(pin);
}

static int open_earlier_map(const struct ef_version *version, const char *name)
{
    EF_FREE char *pin = aside(version, name);

    return ef_pin_open(pin);
}

/* Returns the version that is being migrated, or NULL. */
static const struct ef_version *version_under_way(void)
{
    const struct ef_version *version = ef_version_find(1);

    while (version && !is_aside(version, STATE))
        version = ef_version_find(version->number + 1);
    return version;
}

/*
 * Replaces the `state` pin with one rename. If it were ever missing, a daemon of the earlier
 * release would think that no guard is loaded, and use the folder.
 */
static int replace_state(const struct ef_version *version)
{
    const struct bpf_map_create_opts options = {.sz = sizeof(options), .map_flags = BPF_F_MMAPABLE};
    const struct ef_state empty = {.version = EF_STATE_VERSION};
    EF_FREE char *pin = aside(version, STATE);
    EF_CLOSE int earlier = ef_pin_open(STATE);
    EF_CLOSE int next =
        bpf_map_create(BPF_MAP_TYPE_ARRAY, STATE, sizeof(uint32_t), sizeof(empty), 1, &options);
    int result = next < 0 ? next : bpf_map_update_elem(next, &(uint32_t){0}, &empty, BPF_ANY);

    ef_pin_remove(pin);
    ef_pin_remove(NEXT_STATE);
    if (result == 0)
        result = ef_pin_add(earlier, pin);
    if (result == 0)
        result = ef_pin_add(next, NEXT_STATE);
    return result < 0 ? result : ef_pin_rename(NEXT_STATE, STATE);
}

/* Frees the usual names for this version's maps, and pins its `state`. It can be repeated. */
static int set_maps_aside(const struct ef_version *version)
{
    uint32_t pinned = 0;
    int result = ef_pins_read_version(&pinned);

    if (result == 0 && pinned == version->number)
        result = replace_state(version);
    for (const char *const *name = version->replaced_maps; result == 0 && *name; name++) {
        EF_FREE char *pin = aside(version, *name);

        if (!ef_pin_exists(pin))
            result = ef_pin_rename(*name, pin);
    }
    return result;
}

static bool is_listed(const char *const *names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

void ef_migration_undo(const struct ef_version *version)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    EF_FREE char *state = aside(version, STATE);

    for (const char *const *name = version->replaced_maps; *name; name++) {
        EF_FREE char *pin = aside(version, *name);

        ef_pin_rename(pin, *name);
    }
    ef_pin_rename(state, STATE);

    /* The sets of programs are folders, which this does not remove. */
    ef_folder_list(AT_FDCWD, EF_PIN_FOLDER, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];

        if (strcmp(name, STATE) != 0 && !is_listed(version->replaced_maps, name) &&
            !is_listed(version->shared_maps, name))
            ef_pin_remove(name);
    }
}

/* Unpins those of every version. */
static void drop_earlier_maps(void)
{
    const struct ef_version *version = ef_version_find(1);

    for (; version; version = ef_version_find(version->number + 1)) {
        EF_FREE char *state = aside(version, STATE);

        ef_pin_remove(state);
        for (const char *const *name = version->replaced_maps; *name; name++) {
            EF_FREE char *pin = aside(version, *name);

            ef_pin_remove(pin);
        }
    }
}

static int fail(const struct ef_version *version, int code, struct ef_error *error)
{
    return ef_fail(error, code,
                   "cannot take over the guard of an earlier release (state version %u): %m. Its "
                   "fences are still enforced",
                   version->number);
}

int ef_migration_begin(const struct ef_version **version, struct ef_error *error)
{
    uint32_t pinned = 0;

    ef_pins_read_version(&pinned);
    *version = pinned >= EF_STATE_MAPS_SINCE ? version_under_way() : ef_version_find(pinned);
    if (!*version)
        return 0;

    int result = set_maps_aside(*version);
    EF_CLOSE int map = result < 0 ? result : ef_pin_open("state");
    EF_AUTO(ef_state_unmap) struct ef_state *state = map < 0 ? NULL : ef_state_map(map);

    if (!state)
        return fail(*version, map < 0 ? map : -errno, error);
    /* A killed daemon's copy may lack fences. With `deepest` at 0, no program uses that copy. */
    if (state->migration == EF_MIGRATION_COPYING)
        state->deepest = 0;
    else
        *version = NULL;
    return 0;
}

static int read_state(const struct ef_version *version, struct ef_state *state)
{
    EF_CLOSE int map = open_earlier_map(version, "state");
    EF_FREE void *earlier = ef_alloc(version->state_size, 1);
    int result = map < 0 ? map : bpf_map_lookup_elem(map, &(uint32_t){0}, earlier);

    version->convert_state(earlier, state);
    return result;
}

static int copy_tier(const struct ef_version *version, const struct ef_guard *guard,
                     enum ef_tier tier)
{
    EF_CLOSE int map = open_earlier_map(version, ef_tier_map_name(tier));
    EF_FREE struct ef_tables *tables = ef_alloc(ef_tier_size(tier), 1);
    EF_FREE uint64_t *images = NULL;
    size_t count = 0;
    int result = map < 0 ? map : ef_map_list_keys(map, &images, &count);

    for (size_t i = 0; result == 0 && i < count; i++) {
        uint32_t id = 0;

        result = bpf_map_lookup_elem(map, &(uint32_t){(uint32_t)images[i]}, &id);

        EF_CLOSE int inner = result < 0 ? result : bpf_map_get_fd_by_id(id);

        result = inner < 0 ? inner : bpf_map_lookup_elem(inner, &(uint32_t){0}, tables);
        if (result == 0) {
            version->convert_tables(tables);
            result = ef_guard_add_tables(guard, (uint16_t)images[i], tables);
        }
    }
    return result;
}

/* Makes a request of `control` for each of the earlier version's fences. */
static int pass_fences(const struct ef_version *version, const struct ef_guard *guard,
                       enum ef_operation operation)
{
    EF_CLOSE int map = open_earlier_map(version, "fences");
    EF_FREE void *earlier = ef_alloc(version->fence_size, 1);
    EF_FREE uint64_t *ids = NULL;
    size_t count = 0;
    int result = map < 0 ? map : ef_map_list_keys(map, &ids, &count);

    for (size_t i = 0; result == 0 && i < count; i++) {
        struct ef_control request = {.operation = operation, .id = ids[i]};

        result = bpf_map_lookup_elem(map, &ids[i], earlier);
        version->convert_fence(earlier, &request.fence);
        /* The earlier programs go on counting for now, so their counts are carried over last. */
        if (operation == EF_OPERATION_ADD) {
            request.fence.counters = (struct ef_counters){0};
            request.fence.lost = 0;
            request.fence.carried = true;
        }
        if (result == 0)
            result = ef_guard_control(guard, &request);
        /* A cgroup may be removed, or made and bound by both versions, at any time. */
        if (result == -ENOENT || result == -EEXIST)
            result = 0;
    }
    return result;
}

int ef_migration_copy(const struct ef_version *version, const struct ef_guard *guard,
                      struct ef_error *error)
{
    struct ef_state *state = guard->state;
    struct ef_state earlier = {0};
    int result = read_state(version, &earlier);

    for (enum ef_tier tier = 0; result == 0 && tier < EF_TIER_COUNT; tier++)
        result = copy_tier(version, guard, tier);
    if (result < 0)
        return fail(version, result, error);

    memcpy(state->tagged, earlier.tagged, sizeof(state->tagged));
    memcpy(state->executables, earlier.executables, sizeof(state->executables));
    state->last_epoch = earlier.last_epoch;
    state->last_image = earlier.last_image;

    /* From here this version binds new cgroups too, so the list of fences misses none. */
    __atomic_store_n(&state->bindings.word, earlier.bindings.word, __ATOMIC_SEQ_CST);
    ef_cgroup_await_mkdirs();
    result = pass_fences(version, guard, EF_OPERATION_ADD);
    if (result < 0)
        return fail(version, result, error);

    /*
     * This one store shows the hooks every fence at once. Until now they have looked at no level.
     */
    __atomic_store_n(&state->deepest, earlier.deepest, __ATOMIC_SEQ_CST);
    return 0;
}

void ef_migration_commit(const struct ef_guard *guard)
{
    guard->state->migration = EF_MIGRATION_COMMITTED;
}

static int carry_host_counts(const struct ef_version *version, struct ef_state *state)
{
    struct ef_state earlier = {0};
    int result = read_state(version, &earlier);

    if (result < 0 || state->migration == EF_MIGRATION_COUNTED)
        return result;
    state->migration = EF_MIGRATION_COUNTED;
    __atomic_fetch_add(&state->drops, earlier.drops, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&state->lost, earlier.lost, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&state->unbound, earlier.unbound, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&state->untracked, earlier.untracked, __ATOMIC_SEQ_CST);
    state->lost_reported += earlier.lost_reported;
    state->skipped += earlier.skipped;
    return 0;
}

/* A cgroup may have been removed between the reading of its fence and the adding of the copy. */
static int remove_stale_fences(const struct ef_guard *guard)
{
    EF_FREE uint64_t *ids = NULL;
    size_t count = 0;
    int result = ef_map_list_keys(guard->fences, &ids, &count);

    ef_cgroup_await_mkdirs();
    for (size_t i = 0; i < count; i++) {
        EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;

        if (ef_cgroup_open_id(guard->cgroups, ids[i], &cgroup) == -ESTALE)
            ef_guard_remove_fence(guard, ids[i]);
    }
    return result;
}

int ef_migration_finish(const struct ef_guard *guard, struct ef_error *error)
{
    const struct ef_version *version = version_under_way();

    if (version) {
        int result = pass_fences(version, guard, EF_OPERATION_CARRY);

        if (result == 0)
            result = carry_host_counts(version, guard->state);
        if (result == 0)
            result = remove_stale_fences(guard);
        if (result < 0)
            return fail(version, result, error);
    }
    drop_earlier_maps();
    return 0;
}

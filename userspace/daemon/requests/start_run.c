#include "daemon/requests/start_run.h"

#include "base/json.h"
#include "daemon/registry/fences.h"
#include "daemon/registry/images.h"
#include "daemon/state/runs.h"
#include "loader/maps.h"

/* Opens the caller's cgroup, if the caller may have another fence below it. */
static int open_parent_cgroup(const struct ef_runs *runs, const struct ef_peer *peer,
                              struct ef_cgroup *parent, struct ef_error *error)
{
    const struct ef_guard *guard = runs->registry->guard;
    struct ef_usage usage = {.user = peer->credentials.uid};
    int result = ef_peer_cgroup(peer, guard->cgroups, parent, error);

    if (result < 0)
        return result;

    int around = ef_fences_around(guard, parent, NULL);

    if (around < 0)
        return ef_fail(error, around, "cannot find the caller's fences: %m");
    if (around >= EF_NESTING_MAX)
        return ef_fail(error, -ELOOP,
                       "this process is inside %d fences already, and under more than four every "
                       "exec is refused",
                       around);
    ef_usage_add(&usage, usage.user, 1);
    ef_registry_count(runs->registry, &usage);
    ef_private_count(&runs->cleanups, &usage);
    return ef_usage_check(&usage, EF_RESOURCE_FENCES, error);
}

/*
 * Checks before and after the move that the caller is alive. cgroup.procs takes only a pid, and if
 * the caller died that pid may be another process's, which must not get the caller's policy.
 */
static int move_in(const struct ef_peer *peer, const struct ef_cgroup *cgroup,
                   struct ef_error *error)
{
    int result =
        ef_peer_is_alive(peer) ? ef_cgroup_move(cgroup->fd, peer->credentials.pid) : -ESRCH;

    if (result == 0 && !ef_peer_is_alive(peer))
        result = -ESRCH;
    return result < 0 ? ef_fail(error, result, "cannot move the caller into its fence: %m") : 0;
}

/* Makes the fence and moves the caller in. The caller executes nothing until it has the answer. */
static int enclose(struct ef_registry *registry, const struct ef_peer *peer,
                   struct ef_loaded_image *image, enum ef_mode mode, const struct ef_cgroup *parent,
                   struct ef_fence_entry **entry, struct ef_error *error)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
    const struct ef_fence fence = {
        .policy_ref.mode = (uint8_t)mode,
        .owner = peer->credentials.uid,
        .starter = (uint32_t)peer->credentials.pid,
        .origin = EF_ORIGIN_RUN,
    };
    int result = ef_cgroup_make(parent, &cgroup);

    if (result < 0)
        return ef_fail(error, result, "cannot make a cgroup below the caller's: %m");

    /* Tag before the move: if the daemon dies here, the next one finds the tag and cleans up. */
    result = ef_fences_add(registry, &cgroup, image, fence, entry, error);
    if (result == 0)
        result = move_in(peer, &cgroup, error);
    if (result < 0 && ef_cgroup_remove(&cgroup) < 0)
        ef_guard_remove_fence(registry->guard, cgroup.id);
    return result;
}

static int make_private_folders(struct ef_run *run, const struct ef_policy *policy,
                                const struct ucred *owner, json_t *answer, struct ef_error *error)
{
    json_auto_t *folders = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    size_t number = 0;

    for (size_t i = 0; i < policy->rule_count; i++) {
        json_auto_t *key = policy->rules[i].keyword == EF_KEYWORD_PRIVATE
                               ? ef_json_text(policy->rules[i].variable.name)
                               : NULL;

        if (key)
            json_object_set_new(folders, json_string_value(key), json_null());
    }
    json_object_set(answer, "private", folders);
    if (json_object_size(folders) == 0)
        return 0;

    int result =
        ef_private_make(run->fence, owner, json_object_size(folders), &run->private_folder, error);

    if (result < 0)
        return result;
    json_object_foreach (folders, name, value)
        json_object_set_new(folders, name, json_sprintf("%s/%zu", run->private_folder, number++));
    return 0;
}

/* Each quota is checked before the costly work that it guards: loading tables, then programs. */
static int prepare(const struct ef_runs *runs, const struct ef_peer *peer,
                   const struct ef_request *request, struct ef_loaded_image **image,
                   struct ef_error *error)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup parent = EF_NO_CGROUP;
    const struct ef_upload upload = {.tables = request->image.tables,
                                     .bytes = request->image_bytes,
                                     .size = request->image_size,
                                     .owner = peer->credentials.uid};
    int result = open_parent_cgroup(runs, peer, &parent, error);

    if (result == 0)
        result = ef_images_store(runs->registry, &upload, image, error);
    if (result == 0 && request->mode == EF_MODE_STRIP)
        result = ef_guard_enable_strip(runs->registry->guard, error);
    return result;
}

int ef_start_run(struct ef_runs *runs, const struct ef_peer *peer, const struct ef_request *request,
                 json_t *answer, struct ef_error *error)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup parent = EF_NO_CGROUP;
    struct ef_registry *registry = runs->registry;
    struct ef_loaded_image *image = NULL;
    struct ef_fence_entry *entry = NULL;
    int result = prepare(runs, peer, request, &image, error);

    /* Look up the caller's cgroup again, since it may have moved while the image was loaded. */
    if (result == 0)
        result = open_parent_cgroup(runs, peer, &parent, error);
    if (result == 0)
        result = enclose(registry, peer, image, request->mode, &parent, &entry, error);
    ef_image_table_release(&registry->images, image);
    if (result != 0)
        return result;

    const char *weakness = ef_backend_weakness(registry->guard->programs.backend);

    ef_run_summaries_keep(entry, request->summary);
    json_object_set_new(answer, "fence", json_integer((json_int_t)entry->id));
    json_object_set_new(answer, "cgroup", ef_json_text(entry->path));
    json_object_set_new(answer, "weakness", weakness ? json_string(weakness) : json_null());
    return make_private_folders(entry->run, &request->image.policy, &peer->credentials, answer,
                                error);
}

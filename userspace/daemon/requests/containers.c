#include "daemon/requests/containers.h"

#include <string.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "daemon/registry/fences.h"
#include "daemon/state/fence_records.h"
#include "daemon/state/root_policies.h"
#include "loader/maps.h"
#include "policy/load/container_grants.h"
#include "policy/load/source.h"

/*
 * Fails if the cgroup has a process other than the container's first. The fence would enclose that
 * too, and it may be the session that ran Podman.
 */
static int check_alone(const struct ef_cgroup *cgroup, void *context)
{
    EF_FREE pid_t *pids = NULL;
    size_t count = 0;
    int result = ef_cgroup_processes(cgroup, &pids, &count);

    for (size_t i = 0; i < count; i++) {
        if (pids[i] != *(const pid_t *)context)
            return -EBUSY;
    }
    return result;
}

static int check_owner(const struct ef_registry *registry, const struct ef_cgroup *cgroup,
                       uid_t user, struct ef_error *error)
{
    const struct ef_fence_entry *entry = ef_registry_find(registry, cgroup->id);
    EF_FREE char *shown = ef_escape_text(cgroup->path);
    struct ef_usage usage = {.user = user};
    struct stat folder;

    if (user != 0 && (fstat(cgroup->fd, &folder) < 0 || folder.st_uid != user))
        return ef_fail(error, -EPERM,
                       "its cgroup is not this user's; a rootless container needs a cgroup of its "
                       "own, from the user's systemd");
    if (entry && (entry->origin != EF_ORIGIN_CONTAINER || entry->owner != user))
        return ef_fail(error, -EBUSY,
                       "%s is a fence already, which a container cannot replace; root can remove "
                       "its binding or its tag",
                       shown);
    ef_usage_add(&usage, user, 1);
    ef_registry_count(registry, &usage);
    return ef_usage_check(&usage, EF_RESOURCE_FENCES, error);
}

static int open_allowed_cgroup(const struct ef_registry *registry, uid_t user, pid_t pid,
                               struct ef_cgroup *cgroup, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings forbidden = {0};
    int result = ef_cgroup_open_of(registry->guard->cgroups, pid, cgroup);

    if (result < 0)
        return ef_fail(error, result, "cannot find the cgroup of its process, PID %d: %m", pid);
    result = check_owner(registry, cgroup, user, error);
    if (result == 0 && ef_cgroup_walk(cgroup, EF_LEVELS, check_alone, &pid) < 0)
        return ef_fail(error, -EBUSY,
                       "it shares its cgroup with other processes; give it one of its own");
    if (result == 0)
        result = ef_forbidden_cgroups_list(registry->guard->cgroups, &forbidden, error);
    if (result == 0)
        result = ef_forbidden_cgroups_check(&forbidden, cgroup->path, error);
    if (result == 0 && ef_fences_around(registry->guard, cgroup, NULL) >= EF_NESTING_MAX)
        return ef_fail(error, -ELOOP,
                       "it is inside four fences already, and under more every exec is refused");
    return result;
}

/*
 * Loads the container's policy. Errors in the policy go to the daemon's log only: the engine shows
 * `error` to the container's author, and the policy's text may be for root only.
 */
static int load_policy(struct ef_root_policies *policies, const struct ef_container *container,
                       struct ef_loaded_image **image, struct ef_error *error)
{
    if (!ef_policy_is_installed(&(struct ef_load){0}, container->policy) &&
        !ef_preset_find(container->policy))
        return ef_fail(error, -ENOENT,
                       "no policy is named '%s'; `envfence presets` lists the names",
                       container->policy);

    int result = ef_root_policies_load_container(policies, container, image, error);
    const struct ef_error cause = *error;

    if (result != -EINVAL && result != -EPERM)
        return result;
    if (strncmp(cause.text, EF_CONTAINER_FILE, strlen(EF_CONTAINER_FILE)) == 0)
        return ef_fail(error, result, "%s", strstr(cause.text, "error: ") + strlen("error: "));
    ef_say("warning: a container did not start, since its policy is bad:\n%s", cause.text);
    return ef_fail(error, result, "the policy '%s' cannot be used; the daemon's log says why",
                   container->policy);
}

int ef_containers_fence(struct ef_drain *drain, const struct ef_peer *peer,
                        const struct ef_request *request, struct ef_error *error)
{
    struct ef_registry *registry = drain->registry;
    uid_t user = peer->credentials.uid;
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
    EF_AUTO(ef_root_policies_clear)
    struct ef_root_policies policies = {.registry = registry, .owner = user};
    struct ef_loaded_image *image = NULL;
    struct ef_fence_entry *entry = NULL;
    int result = open_allowed_cgroup(registry, user, request->pid, &cgroup, error);

    if (result == 0)
        result = load_policy(&policies, &request->container, &image, error);
    if (result != 0)
        return result;

    /*
     * Replace any earlier fence: the hook may be installed twice, or a runtime may reuse a cgroup.
     * That is safe, since the container has not started yet.
     */
    if (ef_guard_remove_fence(registry->guard, cgroup.id) == 0)
        ef_drain_all(drain);

    const struct ef_fence fence = {.policy_ref.mode = (uint8_t)image->policy.mode,
                                   .owner = user,
                                   .starter = (uint32_t)request->pid,
                                   .origin = EF_ORIGIN_CONTAINER};

    result = ef_container_record_write(cgroup.id, &request->container, error);
    if (result == 0)
        result = ef_fences_add(registry, &cgroup, image, fence, &entry, error);
    if (result < 0)
        ef_container_record_remove(cgroup.id);
    return result;
}

#include "daemon/requests/tags.h"

#include <stdio.h>
#include <unistd.h>

#include "base/json.h"
#include "daemon/registry/fences.h"
#include "daemon/registry/images.h"
#include "daemon/state/fence_records.h"
#include "loader/maps.h"

/* Returns the most fences that any process in this one's subtree is now inside. */
static int deepest_nesting(const struct ef_registry *registry, const struct ef_cgroup *cgroup)
{
    const struct ef_fence_entry *entry = NULL;
    int deepest = 0;

    TAILQ_FOREACH (entry, &registry->fences, all) {
        EF_AUTO(ef_cgroup_close) struct ef_cgroup inner = EF_NO_CGROUP;

        if (!ef_cgroup_path_contains(cgroup->path, entry->path) ||
            ef_cgroup_open(registry->guard->cgroups, entry->path, &inner) < 0)
            continue;

        int around = ef_fences_around(registry->guard, &inner, NULL);

        deepest = around > deepest ? around : deepest;
    }
    return deepest;
}

static int open_allowed_cgroup(const struct ef_registry *registry, uint64_t fence,
                               struct ef_cgroup *cgroup, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings forbidden = {0};
    int result = ef_cgroup_open_id(registry->guard->cgroups, fence, cgroup);

    if (result < 0)
        return ef_fail(error, result, "cannot open the cgroup: %m");
    result = ef_forbidden_cgroups_list(registry->guard->cgroups, &forbidden, error);
    return result < 0 ? result : ef_forbidden_cgroups_check(&forbidden, cgroup->path, error);
}

static int apply(struct ef_registry *registry, const struct ef_cgroup *cgroup,
                 struct ef_fence_entry *entry, struct ef_loaded_image *image,
                 struct ef_error *error)
{
    const struct ef_fence fence = {.policy_ref.mode = (uint8_t)image->policy.mode,
                                   .origin = EF_ORIGIN_TAG};

    if (entry)
        return ef_fences_swap(registry, entry, image, EF_ORIGIN_TAG, error);
    return ef_fences_add(registry, cgroup, image, fence, &entry, error);
}

int ef_tags_set(struct ef_registry *registry, const struct ef_request *request, json_t *answer,
                struct ef_error *error)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
    struct ef_fence_entry *entry = ef_registry_find(registry, request->fence);
    struct ef_loaded_image *image = NULL;
    int result = open_allowed_cgroup(registry, request->fence, &cgroup, error);

    if (result < 0)
        return result;
    if (entry && entry->origin == EF_ORIGIN_CONTAINER)
        return ef_fail(error, -EBUSY, "this cgroup is the fence of a container; tag one above it");
    if (entry && entry->origin != EF_ORIGIN_TAG && entry->origin != EF_ORIGIN_BINDING)
        return ef_fail(error, -EBUSY,
                       "this cgroup is the fence of an `envfence run`; tag one above or below it");

    /*
     * Write the record as a draft, and rename it only once the fence has changed. A rename needs no
     * disk space, so a failure at any step leaves both the fence and its record as they were.
     */
    EF_FREE char *file = ef_tag_record_path(cgroup.id);
    EF_FREE char *draft = ef_format("%s.new", file);
    const struct ef_upload upload = {.tables = request->image.tables,
                                     .bytes = request->image_bytes,
                                     .size = request->image_size};

    result = ef_tag_record_write(draft, &request->policies, error);
    if (result == 0)
        result = ef_images_store_successor(registry, &upload, entry ? entry->image : NULL, &image,
                                           error);
    if (result == 0 && request->image.policy.mode == EF_MODE_STRIP)
        result = ef_guard_enable_strip(registry->guard, error);
    if (result == 0)
        result = apply(registry, &cgroup, entry, image, error);
    ef_image_table_release(&registry->images, image);
    if (result == 0 && rename(draft, file) < 0)
        result = ef_fail(error, -errno, "the cgroup is tagged, but %s cannot be written: %m", file);
    if (result < 0) {
        unlink(draft);
        return result;
    }

    json_object_set_new(answer, "cgroup", ef_json_text(cgroup.path));
    json_object_set_new(answer, "nesting", json_integer(deepest_nesting(registry, &cgroup)));
    return 0;
}

int ef_tags_remove(struct ef_registry *registry, uint64_t fence, struct ef_error *error)
{
    const struct ef_fence_entry *entry = ef_registry_find(registry, fence);

    if (entry && entry->origin == EF_ORIGIN_RUN)
        return ef_fail(error, -EBUSY,
                       "this cgroup is the fence of an `envfence run`, and goes with its last "
                       "process");

    int result = ef_guard_remove_fence(registry->guard, fence);

    if (result == -ENOENT)
        return ef_fail(error, result,
                       "this cgroup is not tagged; `envfence status` lists the fences");
    if (result < 0)
        return ef_fail(error, result, "cannot remove the tag: %m");
    return 0;
}

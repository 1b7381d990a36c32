#include "daemon/requests/update_run.h"

#include "daemon/registry/fences.h"
#include "daemon/registry/images.h"
#include "loader/maps.h"

int ef_update_run(struct ef_registry *registry, uid_t user, const struct ef_request *request,
                  struct ef_error *error)
{
    struct ef_fence_entry *entry = ef_registry_find(registry, request->fence);
    struct ef_loaded_image *image = NULL;
    const struct ef_upload upload = {.tables = request->image.tables,
                                     .bytes = request->image_bytes,
                                     .size = request->image_size,
                                     .owner = user};

    if (!entry || entry->origin != EF_ORIGIN_RUN || entry->owner != user)
        return ef_fail(error, -ESRCH, "you have no such run");

    int result = ef_images_store_successor(registry, &upload, entry->image, &image, error);

    if (result == 0 && request->image.policy.mode == EF_MODE_STRIP)
        result = ef_guard_enable_strip(registry->guard, error);
    if (result == 0)
        result = ef_fences_swap(registry, entry, image, EF_ORIGIN_RUN, error);
    ef_image_table_release(&registry->images, image);
    return result;
}

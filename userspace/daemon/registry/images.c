#include "daemon/registry/images.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "control/request.h"
#include "loader/guard.h"

#define FOLDER EF_RUN_FOLDER "/images"

/* Users' images leave this much of /run free, or a quarter of it if that is less. */
#define RESERVE (32U << 20)

static char *file_of(uint16_t id)
{
    return ef_format(FOLDER "/%u.efc", id);
}

/* Maps the image's file. /run is a tmpfs, so that takes no further memory. */
static void map_file(struct ef_loaded_image *image)
{
    EF_FREE char *file = file_of(image->ref.image);
    EF_CLOSE int fd = open(file, O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return;

    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

    if (bytes == MAP_FAILED)
        return;
    image->bytes = bytes;
    image->size = (size_t)status.st_size;
}

static void map_copy(struct ef_loaded_image *image, const void *bytes, size_t size)
{
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (copy == MAP_FAILED)
        abort(); /* out of memory, as in base/memory.h */
    image->bytes = memcpy(copy, bytes, size);
    image->size = size;
}

static void forget(struct ef_registry *registry, struct ef_loaded_image *image)
{
    void *bytes = (void *)image->bytes;
    size_t size = image->size;

    ef_image_table_remove(&registry->images, image);
    if (bytes)
        munmap(bytes, size);
}

static void destroy(struct ef_registry *registry, struct ef_loaded_image *image)
{
    EF_FREE char *file = file_of(image->ref.image);

    ef_guard_remove_tables(registry->guard, image->ref.tier, image->ref.image);
    unlink(file);
    forget(registry, image);
}

void ef_images_close(struct ef_registry *registry)
{
    while (!TAILQ_EMPTY(&registry->images.all))
        forget(registry, TAILQ_FIRST(&registry->images.all));
}

bool ef_images_collect(struct ef_registry *registry, uint64_t *delay)
{
    struct ef_loaded_image *oldest = TAILQ_FIRST(&registry->images.unused);
    uint64_t now = ef_now();

    if (!oldest)
        return false;

    uint64_t due = oldest->unused_since + EF_IMAGE_LINGER;

    *delay = due > now ? due - now : 0;
    if (due <= now)
        destroy(registry, oldest);
    return true;
}

/* `upload` is NULL for an image of an earlier daemon's. */
static struct ef_loaded_image *add_to_table(struct ef_registry *registry, uint16_t id,
                                            enum ef_tier tier, const struct ef_upload *upload)
{
    struct ef_loaded_image model = {.ref = {.image = id, .tier = tier & 3},
                                    .owner = upload ? upload->owner : EF_OWNER_UNKNOWN};

    map_file(&model);
    if (!model.bytes && upload && upload->bytes)
        map_copy(&model, upload->bytes, upload->size);
    model.cost = ef_tier_size(tier) + model.size;
    return ef_image_table_add(&registry->images, &model);
}

int ef_images_adopt(struct ef_registry *registry, struct ef_error *error)
{
    int result = 0;

    /* If this fails, so does the writing of each file, which is reported then. */
    ef_folder_make(FOLDER, 0700);
    for (enum ef_tier tier = 0; result == 0 && tier < EF_TIER_COUNT; tier++) {
        EF_FREE uint64_t *ids = NULL;
        size_t count = 0;

        result = ef_map_list_keys(registry->guard->tiers[tier], &ids, &count);
        for (size_t i = 0; i < count; i++) {
            if (ids[i] != EF_CANARY_IMAGE)
                ef_image_table_release(&registry->images,
                                       add_to_table(registry, (uint16_t)ids[i], tier, NULL));
        }
    }
    return result < 0 ? ef_fail(error, result, "cannot list the images in the kernel: %m") : 0;
}

static int check_file_system(size_t size, struct ef_error *error)
{
    struct statvfs run;

    /* A file system with no limit reports no blocks. */
    if (statvfs(FOLDER, &run) < 0 || run.f_blocks == 0)
        return 0;

    uint64_t quarter = (uint64_t)run.f_blocks * run.f_frsize / 4;

    if ((uint64_t)run.f_bavail * run.f_frsize >= size + (quarter < RESERVE ? quarter : RESERVE))
        return 0;
    return ef_fail(error, -EDQUOT,
                   "over quota: the last room for images in " EF_RUN_FOLDER
                   " is kept for root; try again later");
}

/*
 * Drops the user's unused images until the new one fits. They need not linger, because a user's
 * fence is never swapped, so no exec can still be reading them.
 */
static int make_room(struct ef_registry *registry, const struct ef_upload *upload,
                     struct ef_error *error)
{
    size_t cost = ef_tier_size(ef_tier_of(upload->tables)) + upload->size;

    for (;;) {
        struct ef_loaded_image *unused = ef_image_table_unused_of(&registry->images, upload->owner);
        int result = ef_image_table_check_quota(&registry->images, upload->owner, cost, error);

        if (result == 0)
            result = check_file_system(upload->size, error);
        if (result == 0 || !unused)
            return result;
        destroy(registry, unused);
    }
}

/* Ids are not reused until they wrap, so a late event is not explained by another image's rules. */
static uint16_t next_id(const struct ef_registry *registry)
{
    for (;;) {
        uint16_t id = (uint16_t)++registry->guard->state->last_image;

        if (id > EF_CANARY_IMAGE && !ef_image_table_find(&registry->images, id))
            return id;
    }
}

static int load(struct ef_registry *registry, const struct ef_upload *upload,
                struct ef_loaded_image **image, struct ef_error *error)
{
    uint16_t id = next_id(registry);
    EF_FREE char *file = file_of(id);

    unlink(file);

    int result = upload->bytes ? ef_file_replace(file, 0600, upload->bytes, upload->size) : 0;

    if (result < 0) {
        result = ef_fail(error, result, "cannot write %s: %m", file);
        if (!upload->file_optional)
            return result;
        ef_say("warning: %s; the policy applies all the same", error->text);
    }
    result = ef_guard_add_tables(registry->guard, id, upload->tables);
    if (result < 0) {
        unlink(file);
        if (result == -E2BIG)
            return ef_fail(error, result, "the kernel holds %d images already", EF_IMAGES_MAX);
        return ef_fail(error, result, "cannot load the image into the kernel: %m");
    }
    *image = add_to_table(registry, id, ef_tier_of(upload->tables), upload);
    return 0;
}

static int find_or_load(struct ef_registry *registry, const struct ef_upload *upload,
                        struct ef_loaded_image **image, struct ef_error *error)
{
    struct ef_loaded_image *equal =
        upload->bytes ? ef_image_table_find_bytes(&registry->images, upload->bytes, upload->size)
                      : NULL;

    if (equal) {
        ef_loaded_image_share(equal, upload->owner);
        *image = ef_image_table_hold(&registry->images, equal);
        return 0;
    }

    int result = upload->owner == 0 ? 0 : make_room(registry, upload, error);

    return result < 0 ? result : load(registry, upload, image, error);
}

int ef_images_store(struct ef_registry *registry, const struct ef_upload *upload,
                    struct ef_loaded_image **image, struct ef_error *error)
{
    int result = find_or_load(registry, upload, image, error);

    if (result < 0 || !((*image)->ref.guards & EF_GUARDS_OF_FILES))
        return result;
    result = ef_guard_enable_files(registry->guard, error);
    if (result < 0)
        ef_image_table_release(&registry->images, EF_TAKE(*image));
    return result;
}

int ef_images_encode_and_store(struct ef_registry *registry, const struct ef_image *compiled,
                               struct ef_upload upload, struct ef_loaded_image **image,
                               struct ef_error *error)
{
    EF_FREE void *bytes = NULL;

    ef_image_encode(compiled, &bytes, &upload.size);
    upload.bytes = bytes;
    upload.tables = compiled->tables;
    return ef_images_store(registry, &upload, image, error);
}

/* The fences are asked too, since an image whose file was lost has no rules to go by. */
bool ef_images_may_guard_files(struct ef_registry *registry)
{
    const struct ef_loaded_image *image = NULL;
    struct ef_fence_entry *entry = NULL;
    struct ef_fence fence;

    TAILQ_FOREACH (image, &registry->images.all, all) {
        if (image->ref.guards & EF_GUARDS_OF_FILES)
            return true;
    }
    TAILQ_FOREACH (entry, &registry->fences, all) {
        if (ef_guard_read_fence(registry->guard, entry->id, &fence) == 0 &&
            (fence.policy_ref.guards & EF_GUARDS_OF_FILES))
            return true;
    }
    return false;
}

int ef_images_store_successor(struct ef_registry *registry, const struct ef_upload *upload,
                              const struct ef_loaded_image *previous,
                              struct ef_loaded_image **image, struct ef_error *error)
{
    EF_AUTO(ef_image_clear) struct ef_image decoded = {0};
    int result = ef_image_decode(upload->bytes, upload->size, &decoded, error);

    if (result == 0 && previous)
        result = ef_image_inherit(&decoded, &previous->policy, error);
    return result < 0 ? result
                      : ef_images_encode_and_store(registry, &decoded, *upload, image, error);
}

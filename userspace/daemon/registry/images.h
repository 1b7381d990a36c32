/*
 * Loads images into the kernel, each once, however many fences use it. Each is also a file in
 * EF_RUN_FOLDER, from which a later daemon learns its name and rules.
 */
#pragma once

#include "daemon/loop.h"
#include "daemon/registry/registry.h"
#include "policy/image/image.h"

/*
 * An unused image stays this long. An exec that began before a swap may still be reading it, and
 * the next `run` of the same policy is spared the wait for every CPU that adding tables takes.
 */
#define EF_IMAGE_LINGER (3 * EF_SECOND)

struct ef_upload {
    const struct ef_tables *tables; /* ef_images_store_successor does without */
    const void *bytes; /* the whole image, encoded; NULL for the tables of the bindings */
    size_t size;
    uid_t owner;
    bool file_optional; /* it is loaded even if its file cannot be written */
};

/* Adds to the table the images that an earlier daemon left in the kernel. */
int ef_images_adopt(struct ef_registry *registry, struct ef_error *error);
/* Forgets the images. They stay in the kernel. */
void ef_images_close(struct ef_registry *registry);

/* Finds an equal image or loads this one. The caller gets a reference to it. */
int ef_images_store(struct ef_registry *registry, const struct ef_upload *upload,
                    struct ef_loaded_image **image, struct ef_error *error);

/* The same, with the tables and the bytes of `upload` taken from `compiled`. */
int ef_images_encode_and_store(struct ef_registry *registry, const struct ef_image *compiled,
                               struct ef_upload upload, struct ef_loaded_image **image,
                               struct ef_error *error);

/*
 * The same for a fence that has had `previous` so far, which may be NULL. The kernel remembers
 * grants as bits, so the image is first renumbered to give each name the bit that it had there.
 */
int ef_images_store_successor(struct ef_registry *registry, const struct ef_upload *upload,
                              const struct ef_loaded_image *previous,
                              struct ef_loaded_image **image, struct ef_error *error);

/*
 * Removes at most one image that has lingered long enough, so that requests are served in between.
 * Returns false if no unused one is left, and otherwise tells when to call again.
 */
bool ef_images_collect(struct ef_registry *registry, uint64_t *delay);

bool ef_images_may_guard_files(struct ef_registry *registry);

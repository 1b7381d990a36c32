/* The daemon's list of the images in the kernel. Only images.h changes the kernel. */
#pragma once

#include <sys/queue.h>

#include "abi/state.h"
#include "base/index.h"
#include "daemon/quota.h"
#include "policy/policy.h"

/* The owner of an image that an earlier daemon loaded, until a fence that uses it is found. */
#define EF_OWNER_UNKNOWN ((uid_t)-1)

struct ef_loaded_image {
    TAILQ_ENTRY(ef_loaded_image) all;
    TAILQ_ENTRY(ef_loaded_image) unused;
    union ef_policy_ref ref; /* what a fence needs in order to use it, apart from an epoch */
    /*
     * The encoded image, which the table borrows, and its rules. Both are missing if the tables are
     * those of the bindings, or if an earlier daemon's file has gone.
     */
    const void *bytes;
    size_t size;
    struct ef_policy policy;
    size_t cost; /* the bytes that count against the quota of `owner` */
    uid_t owner;
    size_t references;
    uint64_t unused_since;
};

TAILQ_HEAD(ef_image_list, ef_loaded_image);

struct ef_image_table {
    struct ef_image_list all;
    struct ef_image_list unused; /* the one that has been unused for longest comes first */
    struct ef_index by_id;
    struct ef_index by_bytes;
    size_t count;
    void (*became_unused)(void *context);
    void *context;
};

void ef_image_table_init(struct ef_image_table *table, void (*became_unused)(void *context),
                         void *context);

/*
 * Adds an image with the `ref`, `bytes`, `size`, `cost` and `owner` of `model`, and one reference.
 */
struct ef_loaded_image *ef_image_table_add(struct ef_image_table *table,
                                           const struct ef_loaded_image *model);
void ef_image_table_remove(struct ef_image_table *table, struct ef_loaded_image *image);

struct ef_loaded_image *ef_image_table_find(const struct ef_image_table *table, uint16_t id);

/*
 * Finds an image by all of its bytes. Equal rules would not do, because nothing shows that the
 * tables that a user sent do what their rules say.
 */
struct ef_loaded_image *ef_image_table_find_bytes(const struct ef_image_table *table,
                                                  const void *bytes, size_t size);

/* Take and drop a reference. Both accept NULL for the image, and the first returns it. */
struct ef_loaded_image *ef_image_table_hold(struct ef_image_table *table,
                                            struct ef_loaded_image *image);
void ef_image_table_release(struct ef_image_table *table, struct ef_loaded_image *image);

/* Notes that `user` uses the image too. Once root does, it counts against nobody's quota. */
void ef_loaded_image_share(struct ef_loaded_image *image, uid_t user);

/* Yields -EDQUOT unless `user` may have one more image, of this cost. */
int ef_image_table_check_quota(const struct ef_image_table *table, uid_t user, size_t cost,
                               struct ef_error *error);

/* Returns the image of this user's that has been unused for longest, or NULL. */
struct ef_loaded_image *ef_image_table_unused_of(const struct ef_image_table *table, uid_t user);

/* Returns the policy's name, or "" if the image is NULL or its rules are not known. */
const char *ef_loaded_image_name(const struct ef_loaded_image *image);

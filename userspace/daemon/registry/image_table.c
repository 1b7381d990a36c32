#include "daemon/registry/image_table.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/loop.h"
#include "policy/image/image.h"

static int compare_ids(const void *left, const void *right)
{
    const struct ef_loaded_image *a = left;
    const struct ef_loaded_image *b = right;

    return EF_ORDER(a->ref.image, b->ref.image);
}

/* An image begins with its checksums, so two that differ nearly always do so at once. */
static int compare_bytes(const void *left, const void *right)
{
    const struct ef_loaded_image *a = left;
    const struct ef_loaded_image *b = right;

    return a->size != b->size ? EF_ORDER(a->size, b->size) : memcmp(a->bytes, b->bytes, a->size);
}

void ef_image_table_init(struct ef_image_table *table, void (*became_unused)(void *context),
                         void *context)
{
    *table = (struct ef_image_table){.became_unused = became_unused, .context = context};
    TAILQ_INIT(&table->all);
    TAILQ_INIT(&table->unused);
}

static void read_rules(struct ef_loaded_image *image)
{
    if (ef_image_decode_rules(image->bytes, image->size, &image->policy, &(struct ef_error){0}) < 0)
        return;
    image->ref.mode = (uint8_t)image->policy.mode;
    image->ref.requires = image->policy.required.count > 0;
    for (size_t i = 0; i < image->policy.rule_count; i++) {
        enum ef_keyword keyword = image->policy.rules[i].keyword;

        if (keyword == EF_KEYWORD_GRANT_TO || keyword == EF_KEYWORD_GRANT_UNDER)
            image->ref.programs = true;
        if (keyword == EF_KEYWORD_SEAL)
            image->ref.guards |= EF_GUARD_SEAL;
        if (keyword == EF_KEYWORD_LEND)
            image->ref.guards |= EF_GUARD_LOANS;
        if (image->policy.rules[i].path.from_tools)
            image->ref.guards |= EF_GUARD_COMMAND;
        if (ef_rule_needs_file_guard(&image->policy.rules[i]))
            image->ref.guards |= EF_GUARD_PATHS;
    }
}

struct ef_loaded_image *ef_image_table_add(struct ef_image_table *table,
                                           const struct ef_loaded_image *model)
{
    struct ef_loaded_image *image = ef_copy(model, sizeof(*model));

    image->references = 1;
    if (image->bytes) {
        read_rules(image);
        ef_index_add(&table->by_bytes, image, compare_bytes);
    }
    ef_index_add(&table->by_id, image, compare_ids);
    TAILQ_INSERT_TAIL(&table->all, image, all);
    table->count++;
    return image;
}

void ef_image_table_remove(struct ef_image_table *table, struct ef_loaded_image *image)
{
    if (image->bytes)
        ef_index_remove(&table->by_bytes, image, compare_bytes);
    ef_index_remove(&table->by_id, image, compare_ids);
    if (image->references == 0)
        TAILQ_REMOVE(&table->unused, image, unused);
    TAILQ_REMOVE(&table->all, image, all);
    table->count--;
    ef_policy_clear(&image->policy);
    free(image);
}

struct ef_loaded_image *ef_image_table_find(const struct ef_image_table *table, uint16_t id)
{
    return ef_index_find(&table->by_id, &(struct ef_loaded_image){.ref.image = id}, compare_ids);
}

struct ef_loaded_image *ef_image_table_find_bytes(const struct ef_image_table *table,
                                                  const void *bytes, size_t size)
{
    const struct ef_loaded_image key = {.bytes = bytes, .size = size};

    return ef_index_find(&table->by_bytes, &key, compare_bytes);
}

struct ef_loaded_image *ef_image_table_hold(struct ef_image_table *table,
                                            struct ef_loaded_image *image)
{
    if (image && image->references++ == 0)
        TAILQ_REMOVE(&table->unused, image, unused);
    return image;
}

void ef_image_table_release(struct ef_image_table *table, struct ef_loaded_image *image)
{
    if (!image || --image->references > 0)
        return;
    image->unused_since = ef_now();
    TAILQ_INSERT_TAIL(&table->unused, image, unused);
    table->became_unused(table->context);
}

void ef_loaded_image_share(struct ef_loaded_image *image, uid_t user)
{
    if (user == 0 || image->owner == EF_OWNER_UNKNOWN)
        image->owner = user;
}

int ef_image_table_check_quota(const struct ef_image_table *table, uid_t user, size_t cost,
                               struct ef_error *error)
{
    struct ef_usage images = {.user = user};
    struct ef_usage bytes = {.user = user};
    const struct ef_loaded_image *image = NULL;

    ef_usage_add(&images, user, 1);
    ef_usage_add(&bytes, user, cost);
    TAILQ_FOREACH (image, &table->all, all) {
        ef_usage_add(&images, image->owner, 1);
        ef_usage_add(&bytes, image->owner, image->cost);
    }

    int result = ef_usage_check(&images, EF_RESOURCE_IMAGES, error);

    return result < 0 ? result : ef_usage_check(&bytes, EF_RESOURCE_IMAGE_BYTES, error);
}

struct ef_loaded_image *ef_image_table_unused_of(const struct ef_image_table *table, uid_t user)
{
    struct ef_loaded_image *image = NULL;

    TAILQ_FOREACH (image, &table->unused, unused) {
        if (image->owner == user)
            break;
    }
    return image;
}

const char *ef_loaded_image_name(const struct ef_loaded_image *image)
{
    return image && image->policy.name ? image->policy.name : "";
}

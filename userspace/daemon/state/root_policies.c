#include "daemon/state/root_policies.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "daemon/registry/images.h"
#include "daemon/state/fence_records.h"
#include "loader/guard.h"
#include "policy/load/load.h"

/* The result of one load, or of one renumbering. */
struct outcome {
    char *arguments;
    const struct ef_loaded_image *wanted;
    const struct ef_loaded_image *previous;
    struct ef_registry *registry;
    struct ef_loaded_image *image;
    int result;
    char *message;
};

static int compare_arguments(const void *a, const void *b)
{
    return strcmp(((const struct outcome *)a)->arguments, ((const struct outcome *)b)->arguments);
}

static int compare_renumberings(const void *left, const void *right)
{
    const struct outcome *a = left;
    const struct outcome *b = right;

    return a->wanted != b->wanted ? EF_ORDER(a->wanted->ref.image, b->wanted->ref.image)
                                  : EF_ORDER(a->previous->ref.image, b->previous->ref.image);
}

static void free_outcome(void *item)
{
    struct outcome *outcome = item;

    ef_image_table_release(&outcome->registry->images, outcome->image);
    free(outcome->arguments);
    free(outcome->message);
    free(outcome);
}

void ef_root_policies_clear(struct ef_root_policies *policies)
{
    ef_index_clear(&policies->by_arguments, free_outcome);
    ef_index_clear(&policies->by_renumbering, free_outcome);
}

static int compile(const struct ef_strings *arguments, const struct ef_container *container,
                   struct ef_image *image, struct ef_error *error)
{
    EF_FREE char *messages = NULL;
    size_t size = 0;
    bool untrusted = false;
    const struct ef_load load = {.policies = arguments,
                                 .container = container,
                                 .resolve_programs = true,
                                 .subject = EF_SUBJECT_HOST,
                                 .met_untrusted = &untrusted,
                                 .diagnostics = ef_open_memstream(&messages, &size)};

    int result = ef_image_load(&load, image);

    fclose(load.diagnostics);
    if (result < 0)
        return ef_fail(error, untrusted ? -EPERM : -EINVAL, "%.*s", (int)(size ? size - 1 : 0),
                       messages);
    return 0;
}

static int load(const struct ef_root_policies *policies, const struct ef_strings *arguments,
                const struct ef_container *container, struct ef_loaded_image **loaded,
                struct ef_error *error)
{
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    const struct ef_upload upload = {.owner = policies->owner,
                                     .file_optional = policies->files_optional};
    int result = compile(arguments, container, &image, error);

    if (result < 0)
        return result;
    if (image.policy.mode == EF_MODE_STRIP)
        result = ef_guard_enable_strip(policies->registry->guard, error);
    if (result == 0)
        result = ef_images_encode_and_store(policies->registry, &image, upload, loaded, error);
    /* Always -EIO, since callers take -EINVAL and -EPERM for a fault in the policy. */
    return result < 0 ? -EIO : 0;
}

static int replay(struct outcome *outcome, struct ef_loaded_image **image, struct ef_error *error)
{
    *image = outcome->image;
    if (outcome->result == 0)
        return 0;
    if (!outcome->message)
        outcome->message = ef_strdup(error->text);
    return ef_fail(error, outcome->result, "%s", outcome->message);
}

/* `description` is the same for two calls that would make the same image. */
static int load_once(struct ef_root_policies *policies, char *description,
                     const struct ef_strings *arguments, const struct ef_container *container,
                     struct ef_loaded_image **image, struct ef_error *error)
{
    struct outcome key = {.arguments = description, .registry = policies->registry};
    struct outcome *outcome = ef_index_find(&policies->by_arguments, &key, compare_arguments);

    if (!outcome) {
        outcome = ef_copy(&key, sizeof(key));
        outcome->arguments = ef_strdup(description);
        outcome->result = load(policies, arguments, container, &outcome->image, error);
        ef_index_add(&policies->by_arguments, outcome, compare_arguments);
    }
    return replay(outcome, image, error);
}

int ef_root_policies_load(struct ef_root_policies *policies, const struct ef_strings *arguments,
                          struct ef_loaded_image **image, struct ef_error *error)
{
    EF_FREE char *description = ef_tag_record_format(arguments);

    return load_once(policies, description, arguments, NULL, image, error);
}

/* No two containers have the same mounts, but those matter only to a policy with rules for paths.
 */
static bool depends_on_mounts(const struct ef_root_policies *policies, char *description)
{
    const struct outcome *earlier = ef_index_find(
        &policies->by_arguments, &(struct outcome){.arguments = description}, compare_arguments);

    return earlier && (!earlier->image || (earlier->image->ref.guards & EF_GUARD_PATHS));
}

int ef_root_policies_load_container(struct ef_root_policies *policies,
                                    const struct ef_container *container,
                                    struct ef_loaded_image **image, struct ef_error *error)
{
    const struct ef_strings arguments = {(char *[]){(char *)container->policy}, 1};
    json_auto_t *asked =
        json_pack("[s, O?, O?]", container->policy, json_object_get(container->json, "secrets"),
                  json_object_get(container->json, "grant"));
    EF_FREE char *description = ef_json_line(asked);

    if (depends_on_mounts(policies, description)) {
        free(description);
        description = ef_json_line(container->json);
    }
    return load_once(policies, description, &arguments, container, image, error);
}

int ef_root_policies_renumber(struct ef_root_policies *policies, struct ef_loaded_image *wanted,
                              const struct ef_loaded_image *previous,
                              struct ef_loaded_image **image, struct ef_error *error)
{
    if (!previous || previous == wanted || previous->policy.grants.count == 0) {
        *image = wanted;
        return 0;
    }

    struct outcome key = {.wanted = wanted, .previous = previous, .registry = policies->registry};
    struct outcome *outcome = ef_index_find(&policies->by_renumbering, &key, compare_renumberings);

    if (!outcome) {
        const struct ef_upload upload = {.bytes = wanted->bytes,
                                         .size = wanted->size,
                                         .file_optional = policies->files_optional};

        outcome = ef_copy(&key, sizeof(key));
        outcome->result = ef_images_store_successor(policies->registry, &upload, previous,
                                                    &outcome->image, error);
        ef_index_add(&policies->by_renumbering, outcome, compare_renumberings);
    }
    return replay(outcome, image, error);
}

/*
 * Compiles and loads the policies of root's tags, bindings and containers, for one request. Each is
 * read once, so that all its fences get the same version of it, and so that a further fence costs
 * next to nothing.
 */
#pragma once

#include "base/strings.h"
#include "daemon/registry/registry.h"
#include "policy/load/container.h"

struct ef_root_policies {
    struct ef_registry *registry;
    bool files_optional; /* as in struct ef_upload */
    uid_t owner;         /* whose quota the images count against */
    struct ef_index by_arguments;
    struct ef_index by_renumbering;
};

/* Releases every image that the functions below returned. */
void ef_root_policies_clear(struct ef_root_policies *policies);

/*
 * Loads the policy that these POLICY arguments name. Yields -EPERM if it needs a file that others
 * than root could have changed, and -EINVAL if it is bad; `error` then has the compiler's messages.
 */
int ef_root_policies_load(struct ef_root_policies *policies, const struct ef_strings *arguments,
                          struct ef_loaded_image **image, struct ef_error *error);

/* The same for the policy that a container names, with its grants. */
int ef_root_policies_load_container(struct ef_root_policies *policies,
                                    const struct ef_container *container,
                                    struct ef_loaded_image **image, struct ef_error *error);

/* Returns `wanted` renumbered so that each grant keeps the bit that it had in `previous`. */
int ef_root_policies_renumber(struct ef_root_policies *policies, struct ef_loaded_image *wanted,
                              const struct ef_loaded_image *previous,
                              struct ef_loaded_image **image, struct ef_error *error);

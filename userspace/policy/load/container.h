/*
 * What a container asks for. The hook sends it to the daemon, which keeps it while the fence
 * stands. The container's author chose all of it, so it holds no path of the host's, and no value.
 */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/strings.h"

/* The preset that takes a container's grants. */
#define EF_CONTAINER_PRESET "container"

/* A zeroed one is empty. The strings belong to `json`, are printable, and are "" if absent. */
struct ef_container {
    json_t *json;
    const char *policy;
    const char *name;
    const char *kubernetes_namespace;
    const char *pod;
    struct ef_strings secrets; /* the secret-looking names that it was given */
    /* The grants that it asks for: each a name, followed by `to` or `under` and a path, or not. */
    struct ef_container_grant {
        char *name;
        char *program; /* or NULL */
        bool under;
    } * grants;
    size_t grant_count;
};

/*
 * Reads an object with "policy" and "name", and perhaps "namespace", "pod", "secrets" and "grant".
 * The last is the annotation's text. `container` must be cleared even on failure.
 */
int ef_container_read(json_t *object, struct ef_container *container, struct ef_error *error);
void ef_container_clear(struct ef_container *container);

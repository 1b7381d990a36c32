/*
 * What a container asks for. The hook sends it to the daemon, which keeps it while the fence
 * stands. The container's author chose all of it, so the daemon opens none of its paths. It
 * holds no value.
 */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/strings.h"
#include "policy/resolve/mounts.h"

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
    /* The grants that it asks for: each for a name or a path, with a program or without. */
    struct ef_container_grant {
        char *subject; /* a path starts with a slash */
        char *program; /* or NULL */
        bool under;
    } * grants;
    size_t grant_count;
    struct ef_mounts mounts; /* with the points that they have inside it */
};

/*
 * Reads an object with "policy" and "name", and perhaps "namespace", "pod", "secrets" and "grant".
 * The last is the annotation's text. container/file_view.h adds "mounts" and "real_paths".
 * `container` must be cleared even on failure.
 */
int ef_container_read(json_t *object, struct ef_container *container, struct ef_error *error);
void ef_container_clear(struct ef_container *container);

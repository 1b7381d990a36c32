#include "container/container_request.h"

#include <string.h>
#include <strings.h>

#include "base/escape.h"
#include "base/json.h"
#include "policy/load/container.h"
#include "policy/load/load.h"
#include "policy/match.h"

#define POLICY_ANNOTATION "envfence/policy"
#define GRANT_ANNOTATION "envfence/grant"

static const json_t *environment_of(const json_t *config)
{
    return json_object_get(json_object_get(config, "process"), "env");
}

static const char *annotation_of(const json_t *config, const char *key)
{
    return json_string_value(json_object_get(json_object_get(config, "annotations"), key));
}

/* Returns the annotation, or else the variable's last entry, which is the one that runtimes use. */
static const char *find_setting(const json_t *config, const char *annotation, const char *prefix)
{
    const char *value = annotation_of(config, annotation);
    const json_t *entries = environment_of(config);

    for (size_t i = json_array_size(entries); !value && i-- > 0;) {
        const char *entry = json_string_value(json_array_get(entries, i));

        if (entry && strncmp(entry, prefix, strlen(prefix)) == 0)
            value = entry + strlen(prefix);
    }
    return value;
}

/* Refuses an unknown `envfence` annotation: a typo would silently leave the container unfenced. */
static int check_annotations(const json_t *config, struct ef_error *error)
{
    const char *key = NULL;
    json_t *value = NULL;

    json_object_foreach (json_object_get(config, "annotations"), key, value) {
        bool is_known = strcmp(key, POLICY_ANNOTATION) == 0 || strcmp(key, GRANT_ANNOTATION) == 0;
        EF_FREE char *shown = ef_escape_text(key);

        if (strncasecmp(key, "envfence", strlen("envfence")) == 0 &&
            !(is_known && json_is_string(value)))
            return ef_fail(error, -EINVAL,
                           "cannot use the annotation '%s'; there are " POLICY_ANNOTATION
                           " and " GRANT_ANNOTATION ", each a string",
                           shown);
    }
    return 0;
}

/*
 * Lists in `secrets` the container's variables that the preset refuses. The hook does this, because
 * some rules look at a value and the daemon is never sent one. It uses the built-in preset and no
 * installed file, since under rootless Podman root's files cannot be told from others'.
 */
static int add_secrets(const json_t *config, json_t *request, struct ef_error *error)
{
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    const struct ef_load load = {.policies =
                                     &(struct ef_strings){(char *[]){EF_CONTAINER_PRESET}, 1},
                                 .folder = "/dev/null",
                                 .diagnostics = stderr};
    const json_t *entries = environment_of(config);
    json_t *names = json_array();

    json_object_set_new(request, "secrets", names);
    if (ef_image_load(&load, &image) < 0)
        return ef_fail(error, -EINVAL, "cannot compile the preset " EF_CONTAINER_PRESET);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *entry = json_string_value(json_array_get(entries, i));
        enum ef_reason reason =
            ef_tables_match(image.tables, EF_START_OUTSIDER, entry ? entry : "").reason;

        if (entry && reason != EF_REASON_NONE && reason != EF_REASON_MALFORMED)
            json_array_append_new(names, ef_json_bytes(entry, strcspn(entry, "=")));
    }
    return 0;
}

static void add_labels(const json_t *config, json_t *request)
{
    /* As containerd and CRI-O pass them on. */
    static const char *const labels[][3] = {
        {"name", "io.kubernetes.cri.container-name", "io.kubernetes.container.name"},
        {"namespace", "io.kubernetes.cri.sandbox-namespace", "io.kubernetes.pod.namespace"},
        {"pod", "io.kubernetes.cri.sandbox-name", "io.kubernetes.pod.name"},
    };

    for (size_t i = 0; i < EF_COUNT(labels); i++) {
        const char *value = annotation_of(config, labels[i][1]);

        if (value || (value = annotation_of(config, labels[i][2])))
            json_object_set_new(request, labels[i][0], ef_json_text(value));
    }
}

/* A pod's annotations also reach its pause container, which has none of the pod's volumes. */
static bool is_sandbox(const json_t *config)
{
    const char *type = annotation_of(config, "io.kubernetes.cri.container-type");

    if (!type)
        type = annotation_of(config, "io.kubernetes.cri-o.ContainerType");
    return type && strcmp(type, "sandbox") == 0;
}

int ef_container_request(const json_t *config, const char *id, const char *fallback,
                         json_t **request, struct ef_error *error)
{
    const char *policy = find_setting(config, POLICY_ANNOTATION, "ENVFENCE_POLICY=");
    const char *grant = find_setting(config, GRANT_ANNOTATION, "ENVFENCE_GRANT=");
    int result = check_annotations(config, error);

    if (result < 0 || (!policy && !grant && !fallback))
        return result;
    if (!policy)
        policy = fallback ? fallback : EF_CONTAINER_PRESET;
    *request = json_pack("{s:o, s:o, s:s}", "policy", ef_json_text(policy), "name",
                         ef_json_text(id), "grant", grant && !is_sandbox(config) ? grant : "");
    add_labels(config, *request);
    return add_secrets(config, *request, error);
}

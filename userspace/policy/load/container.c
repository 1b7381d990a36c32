#include "policy/load/container.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/json.h"
#include "base/text.h"
#include "policy/load/load.h"

#define PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"
#define LABEL_MAX 512
#define PAIRS_MAX 256 /* of a name and a program, in all the grants that one container asks for */

#define GRANT_FORM                                                                                 \
    "write NAME..., 'NAME... to PROGRAM...' or 'NAME... under PROGRAM...', or the same with "      \
    "paths for names, with ';' between them"

static bool is_plain(const char *word)
{
    return *word && word[strspn(word, PLAIN)] == '\0';
}

static bool is_label(const char *text)
{
    return strlen(text) <= LABEL_MAX && ef_text_is_printable(text, strlen(text));
}

/* It takes no wildcards, with which a stranger could keep the compiler busy. */
static bool is_exact_path(const char *word)
{
    return word[0] == '/' && !strpbrk(word, "*?") && is_label(word);
}

/* A word with an `=` may be a whole entry, so its message stops there. */
static int reject_word(const char *word, const char *fault, struct ef_error *error)
{
    size_t length = strcspn(word, "=");
    EF_FREE char *shown = ef_escape(word, length < LABEL_MAX ? length : LABEL_MAX);

    return ef_fail(error, -EINVAL, "in the container's grant, '%s%s' %s; " GRANT_FORM, shown,
                   word[length] ? "=..." : "", fault);
}

/* Returns NULL unless the value is an absolute path, escaped. */
static char *read_path(const json_t *value)
{
    EF_FREE char *path = json_is_string(value) ? ef_unescape(json_string_value(value)) : NULL;

    return path && *path == '/' && strlen(path) < PATH_MAX ? EF_TAKE(path) : NULL;
}

static void add_grant(struct ef_container *container, const char *subject, const char *program,
                      bool under)
{
    EF_FREE char *real =
        read_path(json_object_get(json_object_get(container->json, "real_paths"), subject));

    *EF_APPEND(container->grants, container->grant_count) =
        (struct ef_container_grant){ef_strdup(real && *subject == '/' ? real : subject),
                                    program ? ef_strdup(program) : NULL, under};
}

static bool is_keyword(const char *word)
{
    return strcmp(word, "to") == 0 || strcmp(word, "under") == 0;
}

/* Returns NULL, or what is wrong. `NAME /bin/app` lacks its `to`, so the two sorts do not mix. */
static const char *find_fault(const char *word, const struct ef_strings *earlier)
{
    if (*word == '/' && (!is_exact_path(word) || strchr(word, '=')))
        return "is no path without wildcards and '='";
    if (*word != '/' && !is_plain(word))
        return "is neither a variable's name nor an absolute path";
    if (earlier->count > 0 && (*word == '/') != (*earlier->items[0] == '/'))
        return "makes one grant of both names and paths";
    return NULL;
}

static int read_grant(char *text, struct ef_container *container, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    const char *keyword = NULL;
    size_t before = container->grant_count;

    for (const char *word; container->grant_count <= PAIRS_MAX && (word = strsep(&text, " \t,"));) {
        if (!*word)
            continue;
        if (keyword && !is_exact_path(word))
            return reject_word(word, "is no absolute path without wildcards", error);

        const char *fault = keyword || is_keyword(word) ? NULL : find_fault(word, &names);

        if (fault)
            return reject_word(word, fault, error);
        if (keyword) {
            for (size_t i = 0; i < names.count; i++)
                add_grant(container, names.items[i], word, strcmp(keyword, "under") == 0);
        } else if (is_keyword(word)) {
            keyword = word;
        } else {
            ef_strings_add(&names, word);
        }
    }
    if (keyword && container->grant_count == before)
        return reject_word(keyword, "needs a name before it and a program after it", error);
    for (size_t i = 0; !keyword && i < names.count; i++)
        add_grant(container, names.items[i], NULL, false);
    if (container->grant_count > PAIRS_MAX)
        return ef_fail(error, -EINVAL,
                       "the container's grant has more than %d pairs of a name and a program",
                       PAIRS_MAX);
    return 0;
}

static int read_grants(const char *text, struct ef_container *container, struct ef_error *error)
{
    EF_FREE char *copy = ef_strdup(text);
    char *rest = copy;
    int result = 0;

    for (char *one; result == 0 && (one = strsep(&rest, ";\r\n"));)
        result = read_grant(one, container, error);
    return result;
}

static bool read_secrets(const json_t *list, struct ef_strings *secrets)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *escaped = json_string_value(json_array_get(list, i));
        EF_FREE char *name = escaped ? ef_unescape(escaped) : NULL;

        if (!name || !*name || strchr(name, '=') || strlen(name) > EF_WORD_MAX)
            return false;
        ef_strings_add(secrets, name);
    }
    return !list || json_is_array(list);
}

static bool read_mounts(const json_t *list, struct ef_mounts *mounts)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        EF_FREE char *root = read_path(json_object_get(item, "root"));
        EF_FREE char *point = read_path(json_object_get(item, "point"));

        if (!root || !point)
            return false;
        ef_mounts_add(mounts,
                      (struct ef_mount){(uint32_t)ef_json_number(item, "device"), root, point,
                                        json_is_true(json_object_get(item, "versioned"))});
    }
    return !list || json_is_array(list);
}

int ef_container_read(json_t *object, struct ef_container *container, struct ef_error *error)
{
    const char *grant = "";
    json_t *secrets = NULL;

    *container =
        (struct ef_container){.json = json_incref(object), .kubernetes_namespace = "", .pod = ""};
    if (json_unpack(object, "{s:s, s:s, s?s, s?s, s?s, s?o}", "policy", &container->policy, "name",
                    &container->name, "namespace", &container->kubernetes_namespace, "pod",
                    &container->pod, "grant", &grant, "secrets", &secrets) < 0 ||
        !is_label(container->name) || !is_label(container->kubernetes_namespace) ||
        !is_label(container->pod) || !read_secrets(secrets, &container->secrets) ||
        !read_mounts(json_object_get(object, "mounts"), &container->mounts))
        return ef_fail(error, -EBADMSG, "the description of the container is malformed");
    if (!is_plain(container->policy) || container->policy[0] == '.' ||
        strlen(container->policy) > EF_POLICY_NAME_MAX || ef_policy_is_path(container->policy))
        return ef_fail(error, -EINVAL,
                       "the container's policy must be one name, such as '" EF_CONTAINER_PRESET
                       "', and no path; `envfence presets` lists the names");
    return read_grants(grant, container, error);
}

void ef_container_clear(struct ef_container *container)
{
    for (size_t i = 0; i < container->grant_count; i++) {
        free(container->grants[i].subject);
        free(container->grants[i].program);
    }
    free(container->grants);
    ef_strings_clear(&container->secrets);
    ef_mounts_clear(&container->mounts);
    json_decref(container->json);
    *container = (struct ef_container){0};
}

#include "policy/load/container.h"

#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/text.h"
#include "policy/load/load.h"

#define PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"
#define LABEL_MAX 512
#define PAIRS_MAX 256 /* of a name and a program, in all the grants that one container asks for */

#define GRANT_FORM                                                                                 \
    "write NAME..., 'NAME... to PROGRAM...' or 'NAME... under PROGRAM...', with ';' between them"

static bool is_plain(const char *word)
{
    return *word && word[strspn(word, PLAIN)] == '\0';
}

static bool is_label(const char *text)
{
    return strlen(text) <= LABEL_MAX && ef_text_is_printable(text, strlen(text));
}

/* A word with an `=` may be a whole entry, so its message stops there. */
static int reject_word(const char *word, const char *fault, struct ef_error *error)
{
    size_t length = strcspn(word, "=");
    EF_FREE char *shown = ef_escape(word, length < LABEL_MAX ? length : LABEL_MAX);

    return ef_fail(error, -EINVAL, "in the container's grant, '%s%s' %s; " GRANT_FORM, shown,
                   word[length] ? "=..." : "", fault);
}

static void add_grant(struct ef_container *container, const char *name, const char *program,
                      bool under)
{
    *EF_APPEND(container->grants, container->grant_count) =
        (struct ef_container_grant){ef_strdup(name), program ? ef_strdup(program) : NULL, under};
}

/* A program takes no wildcards, with which a stranger could keep the compiler busy. */
static int read_grant(char *text, struct ef_container *container, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    const char *keyword = NULL;
    size_t before = container->grant_count;

    for (const char *word; container->grant_count <= PAIRS_MAX && (word = strsep(&text, " \t,"));) {
        if (!*word)
            continue;
        if (keyword && (word[0] != '/' || strpbrk(word, "*?") || !is_label(word)))
            return reject_word(word, "is no absolute path without wildcards", error);
        if (!keyword && !is_plain(word))
            return reject_word(word, "is no variable's name", error);
        if (keyword) {
            for (size_t i = 0; i < names.count; i++)
                add_grant(container, names.items[i], word, strcmp(keyword, "under") == 0);
        } else if (strcmp(word, "to") == 0 || strcmp(word, "under") == 0) {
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
        !is_label(container->pod) || !read_secrets(secrets, &container->secrets))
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
        free(container->grants[i].name);
        free(container->grants[i].program);
    }
    free(container->grants);
    ef_strings_clear(&container->secrets);
    json_decref(container->json);
    *container = (struct ef_container){0};
}

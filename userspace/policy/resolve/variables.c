#include "policy/resolve/variables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "policy/path_pattern.h"

#define VALUES_MAX 256 /* of one variable */

void ef_variables_clear(struct ef_variables *variables)
{
    json_decref(EF_TAKE(variables->assigned));
}

void ef_variables_assign(struct ef_variables *variables, const char *name, const char *pattern)
{
    if (!variables->assigned)
        variables->assigned = json_object();
    if (!json_object_get(variables->assigned, name))
        json_object_set_new_nocheck(variables->assigned, name, json_array());

    json_t *values = json_object_get(variables->assigned, name);

    if (json_array_size(values) < VALUES_MAX)
        json_array_append_new(values, json_string_nocheck(pattern));
}

void ef_variables_get(const struct ef_variables *variables, const char *name,
                      struct ef_set *patterns)
{
    const json_t *assigned = variables ? json_object_get(variables->assigned, name) : NULL;
    const char *value = getenv(name);
    EF_FREE char *pattern = value && *value ? ef_path_quote(value) : NULL;

    if (pattern)
        ef_set_add(patterns, pattern);
    for (size_t i = 0; i < json_array_size(assigned); i++)
        ef_set_add(patterns, json_string_value(json_array_get(assigned, i)));
}

static void add_project_folders(struct ef_set *patterns)
{
    EF_FREE char *folder = getcwd(NULL, 0);

    for (bool is_first = true; folder && *folder == '/' && folder[1]; is_first = false) {
        EF_FREE char *pattern = ef_path_quote(folder);

        if (is_first || access(folder, W_OK) == 0)
            ef_set_add(patterns, pattern);
        *strrchr(folder, '/') = '\0';
    }
}

/* Some people put a whole key where its path belongs, and that must not end up in a rule. */
static bool is_relative_path(const char *pattern)
{
    EF_FREE char *first = ef_copy(pattern, strcspn(pattern, "/"));
    EF_FREE char *name = ef_pattern_prefix(first, NULL);

    return *name == '.' || access(name, F_OK) == 0;
}

/* `/` is the home of no real user, and no file. */
static void add_path(struct ef_set *patterns, const char *value)
{
    bool is_at_home = strncmp(value, "~/", 2) == 0;
    EF_FREE char *here = *value == '/' || is_at_home ? NULL : getcwd(NULL, 0);
    const char *base = is_at_home ? getenv("HOME") : here;
    EF_FREE char *start = ef_path_quote(base ? base : "");
    EF_FREE char *whole = ef_format("%s/%s", start, value + (is_at_home ? 2 : 0));
    EF_FREE char *tidy = ef_alloc(strlen(whole) + 1, 1);
    char *out = tidy;

    if (*value != '/' && (!base || *base != '/' || !(is_at_home || is_relative_path(value))))
        return;
    for (char *rest = whole, *part; (part = strsep(&rest, "/"));) {
        if (*part && strcmp(part, ".") != 0)
            out = stpcpy(stpcpy(out, "/"), part);
    }
    if (*tidy)
        ef_set_add(patterns, tidy);
}

void ef_variables_get_paths(const struct ef_variables *variables, const char *name,
                            struct ef_set *patterns)
{
    EF_AUTO(ef_set_clear) struct ef_set values = {0};

    if (strcmp(name, EF_PROJECT_VARIABLE) == 0) {
        add_project_folders(patterns);
        return;
    }
    ef_variables_get(variables, name, &values);
    for (size_t i = 0; i < values.list.count; i++) {
        char *rest = values.list.items[i];
        EF_FREE char *whole = ef_pattern_prefix(rest, NULL);

        /* One path may have a colon in it. */
        if (access(whole, F_OK) == 0 && strchr(whole, ':')) {
            add_path(patterns, rest);
            continue;
        }
        for (const char *part; (part = strsep(&rest, ":"));) {
            if (*part || (strcmp(name, "PATH") == 0 && i == 0))
                add_path(patterns, *part ? part : ".");
        }
    }
}

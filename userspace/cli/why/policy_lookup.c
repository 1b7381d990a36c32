/* Looks up the text of the rules that events name by file and line. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/json.h"
#include "cli/why/why.h"
#include "host/query.h"
#include "policy/load/source.h"
#include "policy/syntax/format.h"

void ef_policy_lookup_clear(struct ef_policy_lookup *lookup)
{
    ef_image_clear(&lookup->given);
    ef_image_clear(&lookup->named);
    free(lookup->name);
}

/*
 * Loads policies without messages. Inside a fence it skips the user's own, since a sealed fence
 * hides that folder, and the attempt would itself be a violation.
 */
static void load_quietly(const struct ef_strings *policies, struct ef_image *image)
{
    const struct ef_load load = {
        .policies = policies, .mode = "audit", .diagnostics = fopen("/dev/null", "we")};
    bool is_hidden = false;

    for (size_t i = 0; i < policies->count; i++) {
        EF_FREE char *own =
            ef_preset_find(policies->items[i]) ? NULL : ef_policy_find_users(policies->items[i]);

        is_hidden |=
            (own || strstr(policies->items[i], EF_USERS_POLICY_FOLDER)) && ef_query_is_fenced();
    }
    if (!load.diagnostics)
        return;
    if (!is_hidden)
        ef_image_load(&load, image);
    fclose(load.diagnostics);
}

/* Tries the file of a `FILE.policy:LINE` as a name. */
void ef_policy_lookup_open_named(struct ef_policy_lookup *lookup, const char *location)
{
    const char *suffix = strstr(location, ".policy:");
    EF_FREE char *name = ef_copy(location, suffix ? (size_t)(suffix - location) : 0);

    if (lookup->name && strcmp(lookup->name, name) == 0)
        return;
    ef_image_clear(&lookup->named);
    free(lookup->name);
    lookup->name = EF_TAKE(name);

    if (*lookup->name && !ef_policy_is_path(lookup->name))
        load_quietly(&(struct ef_strings){&lookup->name, 1}, &lookup->named);
}

void ef_policy_lookup_open_run(struct ef_policy_lookup *lookup, const json_t *run)
{
    EF_AUTO(ef_strings_clear) struct ef_strings policies = {0};
    const json_t *item = NULL;
    size_t index = 0;

    lookup->notes = json_object_get(run, "notes");
    json_array_foreach (json_object_get(run, "policies"), index, item) {
        EF_FREE char *policy = json_is_string(item) ? ef_unescape(json_string_value(item)) : NULL;
        struct stat file;

        /* Give up unless each path is a regular file: a pipe cannot be read a second time. */
        if (!policy ||
            (ef_policy_is_path(policy) && (stat(policy, &file) < 0 || !S_ISREG(file.st_mode))))
            return;
        ef_strings_add(&policies, policy);
    }
    if (json_is_true(json_object_get(run, "is_default")))
        lookup->command = ef_json_string(run, "command");
    if (policies.count > 0 && !lookup->given.tables)
        load_quietly(&policies, &lookup->given);
}

bool ef_policy_lookup_has(const struct ef_policy_lookup *lookup, const char *line)
{
    const struct ef_policy *policy = &lookup->given.policy;

    for (size_t i = 0; i < policy->rule_count; i++) {
        EF_FREE char *written = ef_rule_format(&policy->rules[i], true);

        if (strcmp(written, line) == 0)
            return true;
    }
    return false;
}

char *ef_policy_lookup_clients(struct ef_policy_lookup *lookup, const char *location)
{
    EF_AUTO(ef_strings_clear) struct ef_strings programs = {0};

    ef_policy_lookup_open_named(lookup, location);

    const struct ef_policy *policy =
        lookup->given.tables ? &lookup->given.policy : &lookup->named.policy;

    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        EF_FREE char *written = ef_rule_location(rule);

        if (rule->keyword == EF_KEYWORD_LEND && strcmp(written, location) == 0)
            ef_strings_add_once(&programs, rule->program.pattern);
    }

    EF_FREE char *list = ef_strings_join(&programs, ", ");

    return ef_escape_text(list);
}

#include "mask/opened.h"

#include <stdlib.h>

#include "automaton/pattern.h"
#include "policy/path_pattern.h"

#define NAMES_MAX 500
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

void ef_opened_note_variables(struct ef_secret_search *search, const struct ef_policy *policy)
{
    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        const char *name = rule->variable.name;

        if (rule->keyword != EF_KEYWORD_ALLOW || !rule->variable.value ||
            strcmp(rule->variable.value, "*") != 0 || !getenv(name) ||
            ef_policy_find_grant(policy, name) || ef_policy_find(policy, EF_KEYWORD_DENY, name))
            continue;

        EF_AUTO(ef_secrets_clear)
        struct ef_secrets secrets = ef_find_in_variable(&search->finder, name, getenv(name));

        for (size_t i = 0; i < secrets.count; i++)
            ef_set_add(&search->opened, secrets.items[i].value);
    }
}

static bool is_shown(const struct ef_policy *policy, const char *path)
{
    EF_FREE char *quoted = ef_path_quote(path);

    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        if (rule->keyword == EF_KEYWORD_SHOW &&
            (ef_rule_is_of_bare_name(rule) ? ef_pattern_matches(rule->path.pattern, basename(path))
                                           : ef_path_covers(rule->path.pattern, quoted)))
            return true;
    }
    return false;
}

static void add_name(const struct ef_secret *secret, bool with_callers, struct ef_policy *found)
{
    const char *name = secret->name;

    if (!name || !*name || name[strspn(name, NAME_BYTES)])
        return;
    ef_policy_add_found(found, EF_KEYWORD_LOCAL, name, "*");
    if (with_callers && getenv(name) && strstr(getenv(name), secret->value))
        ef_policy_add_found(found, EF_KEYWORD_ALLOW, name, "*");
}

static void add_names(const struct ef_secret_search *search, const struct ef_policy *policy,
                      bool with_callers, struct ef_policy *found)
{
    size_t count = 0;

    for (const struct ef_found_file *file = search->files;
         file < search->files + search->file_count; file++) {
        size_t secrets = is_shown(policy, file->place->path) ? file->secrets.count : 0;

        for (size_t i = 0; i < secrets && count++ < NAMES_MAX; i++)
            add_name(&file->secrets.items[i], with_callers, found);
    }
}

void ef_opened_add_shown_names(const struct ef_secret_search *search,
                               const struct ef_policy *policy, struct ef_policy *found)
{
    add_names(search, policy, false, found);
}

void ef_opened_add_rules(const struct ef_secret_search *search, const struct ef_policy *policy,
                         struct ef_policy *found)
{
    add_names(search, policy, true, found);
}

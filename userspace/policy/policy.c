#include "policy/policy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

uint8_t ef_bit_find(const struct ef_strings *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0)
            return (uint8_t)i;
    }
    return EF_NO_BIT;
}

char *ef_rule_bit_name(const struct ef_rule *rule)
{
    if (rule->keyword == EF_KEYWORD_LEND || rule->keyword == EF_KEYWORD_FOUND)
        return ef_format("%c%s", EF_LEND_CLIENT_MARK,
                         rule->keyword == EF_KEYWORD_LEND ? rule->program.pattern
                                                          : rule->program.client);
    return ef_keyword_is_grant(rule->keyword) ? ef_strdup(ef_rule_words(rule).subject) : NULL;
}

uint8_t ef_rule_bit(const struct ef_policy *policy, const struct ef_rule *rule)
{
    EF_FREE char *name = ef_rule_bit_name(rule);

    return name ? ef_bit_find(&policy->grants, name) : EF_NO_BIT;
}

void ef_policy_clear(struct ef_policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        ef_rule_clear(&policy->rules[i]);
    free(policy->rules);
    free(policy->name);
    ef_strings_clear(&policy->grants);
    ef_strings_clear(&policy->required);
    *policy = (struct ef_policy){0};
}

const struct ef_rule *ef_policy_find(const struct ef_policy *policy, enum ef_keyword keyword,
                                     const char *subject)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        if (policy->rules[i].keyword == keyword &&
            strcmp(ef_rule_words(&policy->rules[i]).subject, subject) == 0)
            return &policy->rules[i];
    }
    return NULL;
}

bool ef_policy_has(const struct ef_policy *policy, enum ef_keyword keyword)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        if (policy->rules[i].keyword == keyword)
            return true;
    }
    return false;
}

const struct ef_rule *ef_policy_find_grant(const struct ef_policy *policy, const char *subject)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        if (ef_keyword_entitles(policy->rules[i].keyword) &&
            strcmp(ef_rule_words(&policy->rules[i]).subject, subject) == 0)
            return &policy->rules[i];
    }
    return NULL;
}

static bool insert(struct ef_policy *policy, const struct ef_rule *rule)
{
    size_t at = policy->rule_count;

    while (at > 0 && ef_rule_compare(&policy->rules[at - 1], rule) > 0)
        at--;
    if (at > 0 && ef_rule_compare(&policy->rules[at - 1], rule) == 0)
        return false;
    policy->rules = ef_resize(policy->rules, policy->rule_count + 1, sizeof(*rule));
    memmove(&policy->rules[at + 1], &policy->rules[at],
            (policy->rule_count++ - at) * sizeof(*rule));
    policy->rules[at] = ef_rule_copy(rule);
    return true;
}

bool ef_policy_add_found(struct ef_policy *policy, enum ef_keyword keyword, const char *subject,
                         const char *detail)
{
    struct ef_rule rule = ef_rule_of(keyword, subject, detail);

    rule.file = EF_FOUND_FILE;
    rule.line = 1;
    return insert(policy, &rule);
}

bool ef_policy_add(struct ef_policy *policy, const struct ef_rule *rule)
{
    EF_FREE char *bit_name = ef_rule_bit_name(rule);

    if (bit_name && ef_bit_find(&policy->grants, bit_name) == EF_NO_BIT) {
        if (policy->grants.count == EF_GRANTS_MAX)
            return false;
        ef_strings_add(&policy->grants, bit_name);
    }
    return insert(policy, rule);
}

void ef_policy_remove(struct ef_policy *policy, const char *file, enum ef_keyword keyword)
{
    size_t kept = 0;

    for (size_t i = 0; i < policy->rule_count; i++) {
        struct ef_rule *rule = &policy->rules[i];

        if (strcmp(rule->file, file) == 0 &&
            (keyword == EF_KEYWORD_COUNT || rule->keyword == keyword))
            ef_rule_clear(rule);
        else
            policy->rules[kept++] = *rule;
    }
    policy->rule_count = kept;
}

bool ef_policy_assigns(const struct ef_policy *policy, const char *name)
{
    return ef_policy_find(policy, EF_KEYWORD_SET, name) ||
           ef_policy_find(policy, EF_KEYWORD_PIN, name) ||
           ef_policy_find(policy, EF_KEYWORD_PRIVATE, name);
}

bool ef_policy_masks(const struct ef_policy *policy)
{
    return ef_policy_has(policy, EF_KEYWORD_MASK) ||
           ef_policy_has(policy, EF_KEYWORD_MASK_FOLDER) || ef_policy_has(policy, EF_KEYWORD_SEND);
}

bool ef_policy_seals(const struct ef_policy *policy)
{
    return ef_policy_has(policy, EF_KEYWORD_SEAL);
}

bool ef_policy_judges_values(const struct ef_policy *policy)
{
    return ef_policy_seals(policy) && ef_policy_has(policy, EF_KEYWORD_MASK_FOLDER);
}

const char *ef_mode_name(enum ef_mode mode)
{
    static const char *const names[] = {
        [EF_MODE_ENFORCE] = "enforce",
        [EF_MODE_AUDIT] = "audit",
        [EF_MODE_STRIP] = "strip",
    };
    _Static_assert(EF_COUNT(names) == EF_MODE_COUNT, "each mode has a name");

    return (size_t)mode < EF_COUNT(names) ? names[mode] : "unknown";
}

int ef_mode_parse(const char *text, enum ef_mode *mode)
{
    for (enum ef_mode candidate = 0; candidate < EF_MODE_COUNT; candidate++) {
        if (strcasecmp(text, ef_mode_name(candidate)) == 0) {
            *mode = candidate;
            return 0;
        }
    }
    return -EINVAL;
}

const char *ef_reason_name(enum ef_reason reason)
{
    static const char *const names[] = {
        [EF_REASON_NONE] = "none",
        [EF_REASON_MALFORMED] = "malformed",
        [EF_REASON_DENIED] = "denied",
        [EF_REASON_VALUE] = "value",
        [EF_REASON_NOT_GRANTED] = "not-granted",
        [EF_REASON_NOT_ALLOWED] = "not-allowed",
        [EF_REASON_MISSING] = "missing",
        [EF_REASON_UNREADABLE] = "unreadable",
    };
    _Static_assert(EF_COUNT(names) == EF_REASON_COUNT, "each reason has a name");

    return (size_t)reason < EF_COUNT(names) ? names[reason] : "unknown";
}

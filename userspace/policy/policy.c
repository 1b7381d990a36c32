#include "policy/policy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "automaton/pattern.h"

void ef_rule_clear(struct ef_rule *rule)
{
    free(rule->name);
    free(rule->value);
    free(rule->file);
    *rule = (struct ef_rule){0};
}

struct ef_rule ef_rule_copy(const struct ef_rule *rule)
{
    return (struct ef_rule){
        .keyword = rule->keyword,
        .name = ef_strdup(rule->name),
        .value = rule->value ? ef_strdup(rule->value) : NULL,
        .file = ef_strdup(rule->file),
        .line = rule->line,
    };
}

int ef_rule_compare(const struct ef_rule *a, const struct ef_rule *b)
{
    int order =
        a->keyword != b->keyword ? (int)a->keyword - (int)b->keyword : strcmp(a->name, b->name);

    if (order != 0)
        return order;
    return a->value && b->value ? strcmp(a->value, b->value) : !!a->value - !!b->value;
}

enum ef_rank ef_rule_rank(const struct ef_rule *rule)
{
    if (ef_keyword_entitles(rule->keyword))
        return EF_RANK_GRANT;
    if (rule->keyword == EF_KEYWORD_SECRET)
        return EF_RANK_VALUE_DENY;
    if (ef_keyword_folds(rule->keyword))
        return rule->value ? EF_RANK_VALUE_DENY : EF_RANK_PATTERN_DENY;
    if (!ef_keyword_takes_patterns(rule->keyword))
        return rule->keyword == EF_KEYWORD_PIN ? EF_RANK_EXACT_VALUE : EF_RANK_EXACT;

    bool denies = rule->keyword == EF_KEYWORD_DENY;

    if (!ef_pattern_is_exact(rule->name)) {
        if (!denies)
            return EF_RANK_PATTERN;
        return rule->value ? EF_RANK_VALUE_DENY : EF_RANK_PATTERN_DENY;
    }
    if (denies)
        return EF_RANK_EXACT_DENY;
    return rule->value ? EF_RANK_EXACT_VALUE : EF_RANK_EXACT;
}

bool ef_rule_is_of_path(const struct ef_rule *rule)
{
    return rule->keyword == EF_KEYWORD_SHOW || rule->keyword == EF_KEYWORD_PROTECT ||
           ef_rule_guards_path(rule);
}

bool ef_rule_guards_path(const struct ef_rule *rule)
{
    return rule->keyword == EF_KEYWORD_HIDE ||
           (ef_keyword_entitles(rule->keyword) && strchr(rule->name, '/'));
}

bool ef_rule_protects(const struct ef_rule *rule)
{
    return rule->keyword == EF_KEYWORD_PROTECT || (rule->keyword == EF_KEYWORD_SHOW && rule->value);
}

bool ef_rule_needs_file_guard(const struct ef_rule *rule)
{
    return rule->keyword == EF_KEYWORD_WRITE_PROTECTED || ef_rule_guards_path(rule) ||
           ef_rule_protects(rule);
}

bool ef_rule_is_of_bare_name(const struct ef_rule *rule)
{
    return ef_rule_is_of_path(rule) && ef_path_is_bare_name(rule->name);
}

bool ef_path_is_bare_name(const char *pattern)
{
    return !strchr(pattern, '/') && !strchr("@$", pattern[0]) && strcmp(pattern, "~") != 0 &&
           strcmp(pattern, ".") != 0;
}

bool ef_rule_is_of_name(const struct ef_rule *rule)
{
    return rule->keyword != EF_KEYWORD_SEAL && rule->keyword != EF_KEYWORD_SECRET &&
           ef_keyword_is_written(rule->keyword) && !ef_rule_is_of_path(rule);
}

static char *fold_if(bool folds, const char *text)
{
    char *folded = ef_strdup(text);

    for (char *at = folded; folds && *at; at++)
        *at = (char)ef_pattern_fold(*at);
    return folded;
}

bool ef_rule_matches_name(const struct ef_rule *rule, const char *name)
{
    EF_FREE char *pattern = fold_if(ef_keyword_folds(rule->keyword), rule->name);
    EF_FREE char *text = fold_if(ef_keyword_folds(rule->keyword), name);

    return ef_pattern_matches(pattern, text);
}

size_t ef_rule_size(const struct ef_rule *rule)
{
    return strlen(rule->name) + (rule->value ? strlen(rule->value) : 0) + strlen(rule->file);
}

const char *ef_keyword_name(enum ef_keyword keyword)
{
    static const char *const names[] = {
        [EF_KEYWORD_ALLOW] = "allow",
        [EF_KEYWORD_LOCAL] = "local",
        [EF_KEYWORD_DENY] = "deny",
        [EF_KEYWORD_REQUIRE] = "require",
        [EF_KEYWORD_SET] = "set",
        [EF_KEYWORD_PIN] = "pin",
        [EF_KEYWORD_PRIVATE] = "private",
        [EF_KEYWORD_GRANT] = "grant",
        [EF_KEYWORD_GRANT_TO] = "grant",
        [EF_KEYWORD_GRANT_UNDER] = "grant",
        [EF_KEYWORD_SEAL] = "seal",
        [EF_KEYWORD_SHOW] = "show",
        [EF_KEYWORD_SECRET] = "secret",
        [EF_KEYWORD_HIDE] = "hide",
        [EF_KEYWORD_LEND] = "lend",
        [EF_KEYWORD_SUSPECT] = "suspect",
        [EF_KEYWORD_HARMLESS] = "harmless",
        [EF_KEYWORD_FOUND] = "(found)",
        [EF_KEYWORD_INTERPRETER_PATH] = "(step)",
        [EF_KEYWORD_WRITE_PROTECTED] = "(frozen)",
        [EF_KEYWORD_PROTECT] = "protect",
    };
    _Static_assert(EF_COUNT(names) == EF_KEYWORD_COUNT, "each keyword has a name");

    return names[keyword];
}

bool ef_keyword_is_written(enum ef_keyword keyword)
{
    return keyword != EF_KEYWORD_FOUND && keyword != EF_KEYWORD_INTERPRETER_PATH &&
           keyword != EF_KEYWORD_WRITE_PROTECTED;
}

bool ef_keyword_takes_patterns(enum ef_keyword keyword)
{
    return keyword == EF_KEYWORD_ALLOW || keyword == EF_KEYWORD_LOCAL ||
           keyword == EF_KEYWORD_DENY || ef_keyword_folds(keyword);
}

bool ef_keyword_folds(enum ef_keyword keyword)
{
    return keyword == EF_KEYWORD_SUSPECT || keyword == EF_KEYWORD_HARMLESS;
}

bool ef_keyword_is_grant(enum ef_keyword keyword)
{
    return keyword == EF_KEYWORD_GRANT || keyword == EF_KEYWORD_GRANT_TO ||
           keyword == EF_KEYWORD_GRANT_UNDER;
}

bool ef_keyword_entitles(enum ef_keyword keyword)
{
    return keyword == EF_KEYWORD_LEND || ef_keyword_is_grant(keyword);
}

bool ef_keyword_assigns(enum ef_keyword keyword)
{
    return keyword == EF_KEYWORD_SET || keyword == EF_KEYWORD_PIN || keyword == EF_KEYWORD_PRIVATE;
}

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
                         rule->keyword == EF_KEYWORD_LEND ? rule->value : rule->name);
    return ef_keyword_is_grant(rule->keyword) ? ef_strdup(rule->name) : NULL;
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
                                     const char *name)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        if (policy->rules[i].keyword == keyword && strcmp(policy->rules[i].name, name) == 0)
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

bool ef_policy_seals(const struct ef_policy *policy)
{
    return ef_policy_find(policy, EF_KEYWORD_SEAL, "*") != NULL;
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

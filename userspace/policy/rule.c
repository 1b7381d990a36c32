#include "policy/rule.h"

#include <stdlib.h>
#include <string.h>

#include "automaton/pattern.h"
#include "base/memory.h"

struct ef_rule ef_rule_of(enum ef_keyword keyword, const char *subject, const char *detail)
{
    struct ef_rule rule = {.keyword = keyword};
    char *first = (char *)subject;
    char *second = (char *)detail;

    switch (keyword) {
    case EF_KEYWORD_SEAL:
        break;
    case EF_KEYWORD_SECRET:
        rule.secret = (struct ef_value_rule){first, second};
        break;
    case EF_KEYWORD_SHOW:
        rule.path = (struct ef_path_rule){first, .read_only = second != NULL};
        break;
    case EF_KEYWORD_HIDE:
    case EF_KEYWORD_MASK:
    case EF_KEYWORD_MASK_FOLDER:
    case EF_KEYWORD_PROTECT:
    case EF_KEYWORD_WRITE_PROTECTED:
        rule.path = (struct ef_path_rule){first, .from_tools = second != NULL};
        break;
    case EF_KEYWORD_SEND:
        rule.send = (struct ef_send_rule){first, second};
        break;
    case EF_KEYWORD_APPROVE:
        rule.approval = (struct ef_approval_rule){first, second};
        break;
    case EF_KEYWORD_FOUND:
        rule.program = (struct ef_program_rule){second, .client = first};
        break;
    case EF_KEYWORD_INTERPRETER_PATH:
        rule.program.pattern = first;
        break;
    case EF_KEYWORD_GRANT:
    case EF_KEYWORD_GRANT_TO:
    case EF_KEYWORD_GRANT_UNDER:
    case EF_KEYWORD_LEND:
        *(strchr(first, '/') ? &rule.path.pattern : &rule.variable.name) = first;
        rule.program.pattern = second;
        break;
    default:
        rule.variable = (struct ef_variable_rule){first, second};
    }
    return rule;
}

struct ef_rule_words ef_rule_words(const struct ef_rule *rule)
{
    const char *program = rule->program.pattern;

    if (rule->variable.name)
        return (struct ef_rule_words){rule->variable.name,
                                      program ? program : rule->variable.value};
    if (rule->path.from_tools || rule->path.read_only)
        return (struct ef_rule_words){rule->path.pattern,
                                      rule->path.from_tools ? EF_FROM_TOOLS : EF_READ_ONLY};
    if (rule->path.pattern || rule->program.client)
        return (struct ef_rule_words){
            rule->path.pattern ? rule->path.pattern : rule->program.client, program};
    if (rule->send.name)
        return (struct ef_rule_words){rule->send.name, rule->send.target};
    if (rule->approval.name)
        return (struct ef_rule_words){rule->approval.name, rule->approval.digest};
    if (rule->secret.shape)
        return (struct ef_rule_words){rule->secret.shape, rule->secret.exception};
    return (struct ef_rule_words){program ? program : "*", NULL};
}

#define TEXTS_OF(rule)                                                                             \
    {                                                                                              \
        &(rule)->variable.name, &(rule)->variable.value, &(rule)->secret.shape,                    \
            &(rule)->secret.exception, &(rule)->path.pattern, &(rule)->program.pattern,            \
            &(rule)->program.client, &(rule)->send.name, &(rule)->send.target,                     \
            &(rule)->approval.name, &(rule)->approval.digest, &(rule)->file                        \
    }

struct ef_rule ef_rule_copy(const struct ef_rule *rule)
{
    struct ef_rule copy = *rule;
    char **texts[] = TEXTS_OF(&copy);

    for (size_t i = 0; i < EF_COUNT(texts); i++)
        *texts[i] = *texts[i] ? ef_strdup(*texts[i]) : NULL;
    return copy;
}

void ef_rule_clear(struct ef_rule *rule)
{
    char **texts[] = TEXTS_OF(rule);

    for (size_t i = 0; i < EF_COUNT(texts); i++)
        free(*texts[i]);
    *rule = (struct ef_rule){0};
}

int ef_rule_compare(const struct ef_rule *a, const struct ef_rule *b)
{
    if (a->keyword != b->keyword)
        return (int)a->keyword - (int)b->keyword;

    const struct ef_rule_words one = ef_rule_words(a);
    const struct ef_rule_words other = ef_rule_words(b);
    int order = strcmp(one.subject, other.subject);

    if (order != 0)
        return order;
    return one.detail && other.detail ? strcmp(one.detail, other.detail)
                                      : !!one.detail - !!other.detail;
}

char *ef_rule_location(const struct ef_rule *rule)
{
    return ef_format("%s:%u", rule->file, rule->line);
}

enum ef_rank ef_rule_rank(const struct ef_rule *rule)
{
    if (ef_keyword_entitles(rule->keyword))
        return EF_RANK_GRANT;
    if (rule->keyword == EF_KEYWORD_SECRET)
        return EF_RANK_VALUE_DENY;
    if (ef_keyword_folds(rule->keyword))
        return rule->variable.value ? EF_RANK_VALUE_DENY : EF_RANK_PATTERN_DENY;
    if (!ef_keyword_takes_patterns(rule->keyword))
        return rule->keyword == EF_KEYWORD_PIN ? EF_RANK_EXACT_VALUE : EF_RANK_EXACT;

    bool denies = rule->keyword == EF_KEYWORD_DENY;

    if (!ef_pattern_is_exact(rule->variable.name)) {
        if (!denies)
            return EF_RANK_PATTERN;
        return rule->variable.value ? EF_RANK_VALUE_DENY : EF_RANK_PATTERN_DENY;
    }
    if (denies)
        return EF_RANK_EXACT_DENY;
    return rule->variable.value ? EF_RANK_EXACT_VALUE : EF_RANK_EXACT;
}

bool ef_rule_guards_path(const struct ef_rule *rule)
{
    return rule->keyword == EF_KEYWORD_HIDE || rule->keyword == EF_KEYWORD_MASK ||
           (ef_keyword_entitles(rule->keyword) && rule->path.pattern);
}

bool ef_rule_protects(const struct ef_rule *rule)
{
    return rule->keyword == EF_KEYWORD_PROTECT || rule->path.read_only;
}

bool ef_rule_needs_file_guard(const struct ef_rule *rule)
{
    return rule->keyword == EF_KEYWORD_WRITE_PROTECTED || ef_rule_guards_path(rule) ||
           ef_rule_protects(rule);
}

bool ef_rule_is_of_bare_name(const struct ef_rule *rule)
{
    return rule->path.pattern && ef_path_is_bare_name(rule->path.pattern);
}

bool ef_path_is_bare_name(const char *pattern)
{
    return !strchr(pattern, '/') && !strchr("@$", pattern[0]) && strcmp(pattern, "~") != 0 &&
           strcmp(pattern, ".") != 0;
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
    EF_FREE char *pattern = fold_if(ef_keyword_folds(rule->keyword), rule->variable.name);
    EF_FREE char *text = fold_if(ef_keyword_folds(rule->keyword), name);

    return ef_pattern_matches(pattern, text);
}

size_t ef_rule_size(const struct ef_rule *rule)
{
    const struct ef_rule_words words = ef_rule_words(rule);

    return strlen(words.subject) + (words.detail ? strlen(words.detail) : 0) + strlen(rule->file);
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
        [EF_KEYWORD_INTERPRETER_PATH] = "(interpreter path)",
        [EF_KEYWORD_WRITE_PROTECTED] = "(write-protected)",
        [EF_KEYWORD_PROTECT] = "protect",
        [EF_KEYWORD_MASK] = "mask",
        [EF_KEYWORD_MASK_FOLDER] = "mask",
        [EF_KEYWORD_SEND] = "send",
        [EF_KEYWORD_APPROVE] = "approve",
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

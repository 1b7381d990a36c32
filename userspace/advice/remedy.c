#include "advice/remedy.h"

#include <string.h>

#include "automaton/pattern.h"
#include "base/escape.h"
#include "base/text.h"
#include "policy/names.h"
#include "policy/path_pattern.h"
#include "policy/syntax/format.h"

static enum ef_removal removal_for(const struct ef_objection *objection, bool extends_grant)
{
    if (objection->reason == EF_REASON_NOT_ALLOWED || extends_grant)
        return EF_REMOVAL_NONE;
    if (objection->reason == EF_REASON_NOT_GRANTED || objection->reason == EF_REASON_MISSING)
        return EF_REMOVAL_NEEDED;
    if (!objection->rule)
        return EF_REMOVAL_IF_EXACT;
    return ef_rule_rank(objection->rule) <= EF_RANK_EXACT_VALUE ? EF_REMOVAL_NEEDED
                                                                : EF_REMOVAL_NONE;
}

static char *format_grant(const struct ef_objection *objection)
{
    EF_FREE char *name = ef_strdup(objection->name);
    EF_FREE char *program = ef_pattern_quote(objection->grantee);

    return ef_rule_format(&(struct ef_rule){.keyword = EF_KEYWORD_GRANT_TO,
                                            .variable.name = name,
                                            .program.pattern = program},
                          true);
}

static char *format_pass(const struct ef_objection *objection)
{
    /* A `require` or a grant let the name in from outside, so what replaces it must too. */
    bool local = objection->insider && objection->reason != EF_REASON_MISSING &&
                 objection->reason != EF_REASON_NOT_GRANTED;
    EF_FREE char *name = ef_pattern_quote(objection->name);
    const struct ef_rule rule = {
        .keyword = local ? EF_KEYWORD_LOCAL : EF_KEYWORD_ALLOW,
        .variable.name = name,
        /* A `deny` with a value is outranked only by an exact name that has a value too. */
        .variable.value = objection->reason == EF_REASON_VALUE || objection->any_value ? "*" : NULL,
    };

    return ef_rule_format(&rule, true);
}

struct ef_remedy ef_remedy_find(const struct ef_objection *objection)
{
    const char *grantee = objection->grantee;
    bool extends_grant = objection->reason == EF_REASON_NOT_GRANTED && grantee &&
                         grantee[0] == '/' && !strchr(grantee, '=') &&
                         ef_text_is_printable(grantee, strlen(grantee));
    struct ef_remedy remedy = {.removal = removal_for(objection, extends_grant)};
    EF_FREE char *word = NULL;

    if (ef_name_format(objection->name, &word) < 0)
        return remedy;

    char *loan = objection->reason == EF_REASON_NOT_GRANTED && objection->client
                     ? ef_remedy_lend(objection->name, objection->client)
                     : NULL;

    if (loan)
        return (struct ef_remedy){loan, EF_REMOVAL_NONE};
    remedy.addition = extends_grant ? format_grant(objection) : format_pass(objection);
    return remedy;
}

static bool can_object(const struct ef_rule *rule, const char *name, enum ef_reason reason)
{
    if (rule->keyword == EF_KEYWORD_DENY || rule->keyword == EF_KEYWORD_SUSPECT)
        return reason == (rule->variable.value ? EF_REASON_VALUE : EF_REASON_DENIED) &&
               ef_rule_matches_name(rule, name);
    if (rule->keyword == EF_KEYWORD_SECRET)
        return reason == EF_REASON_VALUE;
    if (!rule->variable.name || strcmp(rule->variable.name, name) != 0)
        return false;
    return (reason == EF_REASON_VALUE && rule->keyword == EF_KEYWORD_PIN) ||
           (reason == EF_REASON_MISSING && rule->keyword == EF_KEYWORD_REQUIRE) ||
           (reason == EF_REASON_NOT_GRANTED && ef_keyword_entitles(rule->keyword));
}

const struct ef_rule *ef_remedy_find_rule(const struct ef_policy *policy, const char *location,
                                          const char *name, enum ef_reason reason)
{
    const struct ef_rule *best = NULL;

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct ef_rule *rule = &policy->rules[i];

        if (!can_object(rule, name, reason) || (best && ef_rule_rank(best) <= ef_rule_rank(rule)))
            continue;

        EF_FREE char *written = ef_rule_location(rule);

        if (strcmp(written, location) == 0)
            best = rule;
    }
    return best;
}

const char *ef_name_danger(const char *name)
{
    if (ef_name_looks_secret(name))
        return "looks like a secret";
    return ef_name_loads_code(name) ? "can make a program run other code" : NULL;
}

char *ef_name_show(const char *name)
{
    char *word = NULL;

    if (ef_name_format(name, &word) == 0)
        return word;

    EF_FREE char *escaped = ef_escape_text(name);

    return ef_format("\"%s\"", escaped);
}

char *ef_remedy_for_path(enum ef_keyword keyword, const char *name)
{
    EF_FREE char *pattern = ef_path_quote(name);
    const struct ef_rule rule = ef_rule_of(keyword, pattern, NULL);

    if (!name[0] || !strchr("/@", name[0]) || !name[1] || !rule.path.pattern ||
        !ef_text_is_printable(name, strlen(name)))
        return NULL;
    return ef_rule_format(&rule, true);
}

char *ef_remedy_lend(const char *lent, const char *program)
{
    EF_FREE char *name = strchr(lent, '/') ? ef_path_quote(lent) : ef_strdup(lent);
    EF_FREE char *pattern = ef_path_quote(program);

    if (program[0] != '/' || !ef_text_is_printable(lent, strlen(lent)) ||
        !ef_text_is_printable(program, strlen(program)))
        return NULL;
    return ef_rule_format(&(struct ef_rule){.keyword = EF_KEYWORD_LEND,
                                            .variable.name = name,
                                            .program.pattern = pattern},
                          true);
}

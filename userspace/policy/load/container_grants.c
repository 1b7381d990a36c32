#include "policy/load/container_grants.h"

#include <string.h>

#include "automaton/pattern.h"
#include "base/escape.h"
#include "policy/path_pattern.h"

static const struct ef_clause origin = {.rule = {.file = EF_CONTAINER_FILE, .line = 1},
                                        .location = {.path = EF_CONTAINER_FILE},
                                        .built_in = true};

static bool includes_preset(const struct ef_clauses *clauses)
{
    for (size_t i = 0; i < clauses->count; i++) {
        if (strcmp(clauses->items[i].rule.file, EF_CONTAINER_PRESET ".policy") == 0)
            return true;
    }
    return false;
}

/*
 * A grant outranks most rules, so it would undo a `deny` of the name, or a line that spells it. The
 * grant of a path yields to the policy's rules file by file, and is of no use below one of them.
 */
static bool decides(const struct ef_rule *rule, const char *name)
{
    if (*name == '/')
        return (ef_rule_guards_path(rule) || rule->keyword == EF_KEYWORD_SHOW) &&
               *rule->path.pattern == '/' && ef_path_covers(rule->path.pattern, name);
    if (!rule->variable.name || ef_keyword_folds(rule->keyword))
        return false;
    if (rule->keyword == EF_KEYWORD_DENY)
        return !rule->variable.value && ef_rule_matches_name(rule, name);
    return rule->keyword != EF_KEYWORD_REQUIRE && strcmp(rule->variable.name, name) == 0;
}

static bool is_decided(const struct ef_clause *written, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (decides(&written[i].rule, name))
            return true;
    }
    return false;
}

static void add_asked(struct ef_clauses *clauses, const struct ef_container_grant *grant,
                      const char *subject)
{
    EF_FREE char *program = grant->program ? ef_pattern_quote(grant->program) : NULL;
    enum ef_keyword keyword = grant->under ? EF_KEYWORD_GRANT_UNDER : EF_KEYWORD_GRANT_TO;

    ef_clauses_add(clauses, origin, program ? keyword : EF_KEYWORD_GRANT, subject, program);
}

void ef_container_add_grants(struct ef_clauses *clauses, const struct ef_container *container,
                             struct ef_diagnostics *diagnostics)
{
    size_t written = clauses->count;

    if (!includes_preset(clauses)) {
        if (container->grant_count > 0)
            ef_diagnose_error(diagnostics, &origin.location,
                              "the policy '%s' takes no grants from a container, since it does not "
                              "include '" EF_CONTAINER_PRESET "'",
                              container->policy);
        return;
    }
    for (size_t i = 0; i < container->secrets.count; i++) {
        const char *name = container->secrets.items[i];

        /* With a slash it would be the grant of a path. Such a name is stripped for everyone. */
        if (!strchr(name, '/') && !is_decided(clauses->items, written, name))
            ef_clauses_add(clauses, origin, EF_KEYWORD_GRANT, name, NULL);
    }
    for (size_t i = 0; i < container->grant_count; i++) {
        const char *asked = container->grants[i].subject;
        EF_FREE char *subject = *asked == '/' ? ef_path_quote(asked) : ef_strdup(asked);

        if (is_decided(clauses->items, written, subject)) {
            EF_FREE char *shown = ef_escape_text(asked);

            ef_diagnose_error(diagnostics, &origin.location,
                              "the policy '%s' has its own rule for %s, which a container cannot "
                              "change; take that out of the grant",
                              container->policy, shown);
            return;
        }
        add_asked(clauses, &container->grants[i], subject);
    }
}

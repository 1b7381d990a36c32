#include "policy/load/opened.h"

#include "automaton/pattern.h"
#include "base/escape.h"

static void report_outranked(const struct ef_clause *clause, const struct ef_policy *policy,
                             struct ef_diagnostics *diagnostics)
{
    const char *name = clause->rule.variable.name;
    const struct ef_rule *grant = ef_policy_find_grant(policy, name);
    const struct ef_rule *denial = ef_policy_find(policy, EF_KEYWORD_DENY, name);

    if (denial && denial->variable.value)
        denial = NULL;
    if (!grant && !denial)
        return;

    EF_FREE char *location = ef_rule_location(denial ? denial : grant);
    EF_FREE char *shown_location = ef_escape_text(location);
    EF_FREE char *shown = ef_escape_text(name);

    if (denial)
        ef_diagnose_error(diagnostics, &clause->location,
                          "this has no effect, since %s denies %s; remove one of the two",
                          shown_location, shown);
    else
        ef_diagnose_error(diagnostics, &clause->location,
                          "this has no effect, since %s keeps %s from tools. A tool can set a "
                          "dummy with no line, and 'lend %s to PROGRAM' gives one program the "
                          "real value",
                          shown_location, shown, shown);
}

void ef_opened_names_resolve(struct ef_clauses *clauses, const struct ef_policy *policy,
                             struct ef_diagnostics *diagnostics)
{
    for (size_t i = 0, count = clauses->count; i < count; i++) {
        const struct ef_clause clause = clauses->items[i];

        if (clause.built_in || clause.rule.keyword != EF_KEYWORD_ALLOW ||
            !ef_pattern_is_exact(clause.rule.variable.name))
            continue;
        report_outranked(&clause, policy, diagnostics);
        if (strcmp(clause.rule.file, EF_COMMAND_LINE) == 0 && !clause.rule.variable.value)
            ef_clauses_add(clauses, clause, EF_KEYWORD_ALLOW, clause.rule.variable.name, "*");
    }
}

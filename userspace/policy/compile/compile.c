#include "policy/compile/compile.h"

#include <stdlib.h>
#include <string.h>

static uint32_t *find_firsts_of_lines(const struct ef_policy *policy)
{
    EF_AUTO(ef_interner_clear) struct ef_interner files = {0};
    EF_AUTO(ef_interner_clear) struct ef_interner lines = {0};
    EF_FREE uint32_t *by_line = ef_alloc(policy->rule_count, sizeof(*by_line));
    uint32_t *firsts = ef_alloc(policy->rule_count, sizeof(*firsts));

    for (uint32_t index = 0; index < policy->rule_count; index++) {
        const struct ef_rule *rule = &policy->rules[index];
        const uint32_t key[] = {ef_interner_add(&files, rule->file, strlen(rule->file)), rule->line,
                                rule->keyword, ef_rule_rank(rule)};
        uint32_t known = lines.count;
        uint32_t line = ef_interner_add(&lines, key, sizeof(key));

        if (line == known)
            by_line[line] = index;
        firsts[index] = by_line[line];
    }
    return firsts;
}

void ef_compiler_clear(struct ef_compiler *compiler)
{
    for (size_t i = 0; i < EF_AUTOMATON_COUNT; i++) {
        ef_dfa_clear(&compiler->dfas[i]);
        ef_nfa_clear(&compiler->nfas[i]);
    }
    free(compiler->compilation.first_of_line);
}

static const struct ef_nfa *make_nfa(struct ef_compiler *compiler, enum ef_automaton automaton)
{
    static ef_automaton_make *const makers[] = {
        [EF_AUTOMATON_VARIABLES] = ef_variables_make, [EF_AUTOMATON_VALUES] = ef_values_make,
        [EF_AUTOMATON_PROGRAMS] = ef_programs_make,   [EF_AUTOMATON_CLIENTS] = ef_clients_make,
        [EF_AUTOMATON_LOADERS] = ef_loaders_make,     [EF_AUTOMATON_PATHS] = ef_paths_make,
        [EF_AUTOMATON_STAND_INS] = ef_stand_ins_make, [EF_AUTOMATON_TOOLS] = ef_tools_make,
    };
    _Static_assert(EF_COUNT(makers) == EF_AUTOMATON_COUNT, "each automaton has a maker");
    struct ef_compilation *compilation = &compiler->compilation;
    struct ef_nfa *nfa = &compiler->nfas[automaton];

    if (!compilation->first_of_line)
        compilation->first_of_line = find_firsts_of_lines(compilation->policy);
    compilation->after_refusal = ef_policy_masks(compilation->policy) ? EF_NFA_START_STAND_IN : 0;
    nfa->context = compilation;
    makers[automaton](nfa, compilation);
    nfa->owner = (uint32_t)compilation->policy->rule_count;
    return nfa;
}

static enum ef_automaton automaton_of_pass(uint16_t start)
{
    if (start == EF_NFA_START_TOOLS)
        return EF_AUTOMATON_TOOLS;
    if (start == EF_NFA_START_STAND_IN)
        return EF_AUTOMATON_STAND_INS;
    return start == EF_START_VALUE ? EF_AUTOMATON_VALUES : EF_AUTOMATON_VARIABLES;
}

struct ef_entry_verdict ef_compiler_match(struct ef_compiler *compiler, enum ef_start start,
                                          const char *entry)
{
    struct ef_entry_verdict verdict = {0};
    union ef_verdict pass;

    do {
        enum ef_automaton automaton = automaton_of_pass(verdict.next_pass);
        struct ef_subsets *subsets = &compiler->dfas[automaton].subsets;

        if (!subsets->nfa)
            ef_subsets_open(subsets, make_nfa(compiler, automaton));
        ef_subsets_match(subsets, verdict.next_pass ? verdict.next_pass : start, entry, &pass);
    } while (ef_entry_add_pass(&verdict, &pass.entry));
    return verdict;
}

static size_t find_culprit(const struct ef_compiler *compiler)
{
    const struct ef_dfa *largest = compiler->dfas;

    for (size_t i = 0; i < EF_AUTOMATON_COUNT; i++) {
        if (compiler->dfas[i].state_count > largest->state_count)
            largest = &compiler->dfas[i];
    }

    uint32_t owner = ef_dfa_find_culprit(largest);

    return owner ? owner - 1 : 0;
}

int ef_policy_compile(const struct ef_policy *policy, const struct ef_mounts *mounts,
                      struct ef_tables **tables, size_t *culprit)
{
    EF_AUTO(ef_compiler_clear)
    struct ef_compiler compiler = {.compilation = {.policy = policy, .mounts = mounts}};
    size_t count = ef_policy_judges_values(policy) ? EF_AUTOMATON_COUNT
                   : ef_policy_masks(policy)       ? EF_AUTOMATON_TOOLS
                                                   : EF_AUTOMATON_STAND_INS;
    int result = 0;

    for (enum ef_automaton i = 0; result == 0 && i < count; i++)
        result = ef_dfa_build(make_nfa(&compiler, i), &compiler.dfas[i]);
    if (result == 0)
        result = ef_dfas_pack(compiler.dfas, count, tables);
    if (result < 0) {
        *culprit = find_culprit(&compiler);
        return result;
    }
    ef_variables_lead_into_values(*tables);
    for (size_t bit = 0; bit < policy->required.count; bit++)
        (*tables)->required |= ef_bit((uint8_t)bit);
    return 0;
}

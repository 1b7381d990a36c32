/* From rules to tables. */
#pragma once

#include "automaton/dfa.h"
#include "policy/compile/automata.h"

enum ef_automaton {
    EF_AUTOMATON_VARIABLES,
    EF_AUTOMATON_VALUES,
    EF_AUTOMATON_PROGRAMS,
    EF_AUTOMATON_CLIENTS,
    EF_AUTOMATON_LOADERS,
    EF_AUTOMATON_PATHS,
    EF_AUTOMATON_STAND_INS, /* only a policy that masks has this one */
    EF_AUTOMATON_TOOLS,     /* and only one that judges values has both */
    EF_AUTOMATON_COUNT,
};

/* It starts zeroed, but for `compilation.policy` and `compilation.mounts`. */
struct ef_compiler {
    struct ef_compilation compilation;
    struct ef_nfa nfas[EF_AUTOMATON_COUNT];
    struct ef_dfa dfas[EF_AUTOMATON_COUNT];
};

void ef_compiler_clear(struct ef_compiler *compiler);

/* The verdict that tables would give an entry. For a few, this is less work than compiling. */
struct ef_entry_verdict ef_compiler_match(struct ef_compiler *compiler, enum ef_start start,
                                          const char *entry);

/* Returns -E2BIG, and the index of the rule to blame, if the tables would be too large. */
int ef_policy_compile(const struct ef_policy *policy, const struct ef_mounts *mounts,
                      struct ef_tables **tables, size_t *culprit);

/* From patterns to tables: determinise.c works on each automaton alone, and pack.c joins them. */
#pragma once

#include "automaton/subset.h"

#define EF_DFA_UNKNOWN UINT32_MAX

/*
 * A state has a transition for each class of bytes. Class 0 is the NUL that ends a text, and leads
 * to a verdict. All others lead to states. Most states differ from a `fallback` state in one class
 * or two, and keep only those. The others, and the fallbacks, have a row.
 */
struct ef_dfa_state {
    uint32_t *row;     /* has EF_DFA_UNKNOWN where no text needs the transition; or NULL */
    uint32_t fallback; /* or EF_DFA_UNKNOWN */
    uint32_t targets[EF_SPARSE_CLASSES];
    uint8_t classes[EF_SPARSE_CLASSES];
    bool is_sparse;
    bool is_reached; /* by some text. Any other state is only a fallback */
};

struct ef_dfa {
    struct ef_subsets subsets; /* a state has the number of its subset */
    struct ef_interner verdicts;
    struct ef_dfa_state *states;
    size_t state_count;
    uint32_t start[EF_NFA_STARTS_MAX];
};

void ef_dfa_clear(struct ef_dfa *dfa);

/* Returns -E2BIG when its budget of time or memory is spent. `nfa` must outlive `dfa`. */
int ef_dfa_build(const struct ef_nfa *nfa, struct ef_dfa *dfa);

/* Returns the owner whose nodes take part in the most states. It is at most the NFA's `owner`. */
uint32_t ef_dfa_find_culprit(const struct ef_dfa *dfa);

/* Returns -E2BIG if the tables would be too large for the kernel. The caller frees them. */
int ef_dfas_pack(const struct ef_dfa *dfas, size_t count, struct ef_tables **result);

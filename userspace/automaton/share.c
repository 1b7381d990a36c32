/*
 * Tries share the starts of their patterns, and this shares their ends. Without it, the subset
 * construction would make a state for each copy, and for each combination of the copies.
 */
#include <stdlib.h>

#include "automaton/subset.h"
#include "base/memory.h"

static uint32_t *write_edges(uint32_t *out, const struct ef_nfa *nfa, uint32_t first,
                             const uint32_t *representatives)
{
    for (uint32_t edge = first; edge; edge = nfa->edges[edge].next) {
        *out++ = (uint32_t)nfa->edges[edge].token;
        *out++ = representatives[nfa->edges[edge].target];
    }
    return out;
}

/* A trie makes each node after its parent, so going backwards meets the ends first. */
uint32_t *ef_nfa_find_representatives(const struct ef_nfa *nfa)
{
    EF_AUTO(ef_interner_clear) struct ef_interner signatures = {0};
    EF_FREE uint32_t *firsts = ef_alloc(nfa->node_count, sizeof(*firsts));
    /* All that decides which texts a node matches, and with what result. */
    EF_FREE uint32_t *signature = ef_resize(NULL, 3 + 2 * nfa->edge_count, sizeof(*signature));
    uint32_t *representatives = ef_resize(NULL, nfa->node_count, sizeof(*representatives));

    for (uint32_t number = 0; number < nfa->node_count; number++)
        representatives[number] = number;
    for (uint32_t number = (uint32_t)nfa->node_count; number-- > 1;) {
        const struct ef_node *node = &nfa->nodes[number];
        uint32_t *end = signature;

        *end++ = node->label;
        *end++ = node->group;
        *end++ = (uint32_t)(node->rank << 16 | node->barrier << 8 | node->role << 2 |
                            node->loops << 1 | node->certain);
        /* No move has the token of a link, so the two lists need nothing between them. */
        end = write_edges(end, nfa, node->moves, representatives);
        end = write_edges(end, nfa, node->links, representatives);

        uint32_t *first = &firsts[ef_interner_add(&signatures, signature,
                                                  (size_t)(end - signature) * sizeof(*end))];

        if (!*first)
            *first = number;
        representatives[number] = *first;
    }
    return representatives;
}

#include "automaton/nfa.h"

#include <stdlib.h>

#include "automaton/pattern.h"
#include "base/memory.h"

void ef_nfa_clear(struct ef_nfa *nfa)
{
    free(nfa->nodes);
    free(nfa->edges);
    free(nfa->endings);
    ef_interner_clear(&nfa->labels);
    *nfa = (struct ef_nfa){0};
}

uint32_t ef_nfa_add(struct ef_nfa *nfa, struct ef_node node)
{
    if (nfa->node_count == 0) {
        *EF_APPEND(nfa->nodes, nfa->node_count) = (struct ef_node){0};
        *EF_APPEND(nfa->edges, nfa->edge_count) = (struct ef_edge){0};
    }
    *EF_APPEND(nfa->nodes, nfa->node_count) = node;
    return (uint32_t)nfa->node_count - 1;
}

static void add_edge(struct ef_nfa *nfa, uint32_t *list, int token, uint32_t target)
{
    *EF_APPEND(nfa->edges, nfa->edge_count) =
        (struct ef_edge){.target = target, .next = *list, .token = token};
    *list = (uint32_t)nfa->edge_count - 1;
}

void ef_nfa_link(struct ef_nfa *nfa, uint32_t from, uint32_t to)
{
    add_edge(nfa, &nfa->nodes[from].links, EF_TOKEN_END, to);
}

void ef_nfa_move(struct ef_nfa *nfa, uint32_t from, int token, uint32_t to)
{
    struct ef_node *node = &nfa->nodes[from];

    node->takes_any |= token == EF_TOKEN_ANY;
    add_edge(nfa, token == EF_TOKEN_STAR ? &node->links : &node->moves, token, to);
}

static uint32_t child(struct ef_nfa *nfa, uint32_t from, int token)
{
    const struct ef_node parent = nfa->nodes[from];
    bool star = token == EF_TOKEN_STAR;

    if (star && parent.loops)
        return from;
    if (parent.folds)
        token = ef_pattern_fold(token);
    for (uint32_t edge = star ? parent.links : parent.moves; edge; edge = nfa->edges[edge].next) {
        struct ef_node *target = &nfa->nodes[nfa->edges[edge].target];

        if (nfa->edges[edge].token != token)
            continue;
        /* No single rule is to blame for a node that several share. */
        if (!star && target->owner != nfa->owner)
            target->owner = 0;
        return nfa->edges[edge].target;
    }

    bool counts = parent.loops || (parent.past_star > 0 && parent.past_star < UINT8_MAX);
    uint32_t made =
        ef_nfa_add(nfa, (struct ef_node){
                            .owner = nfa->owner,
                            .rank = parent.rank,
                            .barrier = parent.barrier,
                            .loops = star,
                            .folds = parent.folds,
                            .role = parent.role,
                            .past_star = star ? 0 : (uint8_t)(parent.past_star + counts),
                        });

    ef_nfa_move(nfa, from, token, made);
    if (parent.folds && token == '_') {
        ef_nfa_move(nfa, from, '-', made);
        ef_nfa_move(nfa, from, '.', made);
    } else if (parent.folds && token >= 'A' && token <= 'Z') {
        ef_nfa_move(nfa, from, token - 'A' + 'a', made);
    }
    return made;
}

uint32_t ef_nfa_extend(struct ef_nfa *nfa, uint32_t from, const char *pattern, size_t length)
{
    for (const char *end = pattern + length; pattern < end;)
        from = child(nfa, from, ef_pattern_next(&pattern));
    return from;
}

uint32_t ef_nfa_ending(struct ef_nfa *nfa, struct ef_label label, bool open)
{
    size_t known = nfa->labels.count;
    uint32_t number = ef_interner_add(&nfa->labels, &label, sizeof(label));

    if (number == known)
        nfa->endings = ef_grow(nfa->endings, known, sizeof(*nfa->endings));

    uint32_t *node = open ? &nfa->endings[number].open : &nfa->endings[number].closed;

    if (!*node)
        *node = ef_nfa_add(nfa, (struct ef_node){.label = number + 1,
                                                 .owner = label.rank ? 0 : nfa->owner,
                                                 .rank = label.rank,
                                                 .loops = open,
                                                 .role = label.role,
                                                 .certain = open && !label.is_conditional});
    return *node;
}

void ef_nfa_add_pattern(struct ef_nfa *nfa, uint32_t from, const char *pattern,
                        struct ef_label label)
{
    size_t stem = ef_pattern_stem_length(pattern);
    uint32_t end = ef_nfa_extend(nfa, from, pattern, stem);

    ef_nfa_link(nfa, end, ef_nfa_ending(nfa, label, pattern[stem] != '\0'));
}

const struct ef_label *ef_nfa_label_of(const struct ef_nfa *nfa, uint32_t node)
{
    uint32_t number = nfa->nodes[node].label;

    return number ? ef_interner_get(&nfa->labels, number - 1, NULL) : NULL;
}

static void add_alive(uint32_t **alive, size_t *count, uint32_t node)
{
    for (size_t i = 0; i < *count; i++) {
        if ((*alive)[i] == node)
            return;
    }
    *EF_APPEND(*alive, *count) = node;
}

size_t ef_nfa_run(const struct ef_nfa *nfa, uint32_t from, const char *text, uint32_t **alive)
{
    size_t count = 0;

    add_alive(alive, &count, from);
    for (;; text++) {
        for (size_t i = 0; i < count; i++) {
            for (uint32_t edge = nfa->nodes[(*alive)[i]].links; edge; edge = nfa->edges[edge].next)
                add_alive(alive, &count, nfa->edges[edge].target);
        }
        if (*text == '\0')
            return count;

        EF_FREE uint32_t *before = EF_TAKE(*alive);
        size_t before_count = count;

        count = 0;
        for (size_t i = 0; i < before_count; i++) {
            const struct ef_node *node = &nfa->nodes[before[i]];
            bool is_wild = (uint8_t)*text != node->barrier;

            if (node->loops && is_wild)
                add_alive(alive, &count, before[i]);
            for (uint32_t edge = node->moves; edge; edge = nfa->edges[edge].next) {
                int token = nfa->edges[edge].token;

                if (token == (uint8_t)*text || (token == EF_TOKEN_ANY && is_wild))
                    add_alive(alive, &count, nfa->edges[edge].target);
            }
        }
    }
}

/*
 * The subset construction. A state's fallback is its set without the nodes that have come furthest.
 * The two can differ only on the bytes that those nodes take, so only these are worked out anew.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "automaton/dfa.h"
#include "base/memory.h"

/* These keep the whole compilation under 256 MiB. */
#ifndef EF_DFA_STATES_MAX
#define EF_DFA_STATES_MAX 200000U
#endif
#define CELLS_MAX (10U << 20)
#define SET_BYTES_MAX (32U << 20)
#define WORK_MAX 80000000U

#define WORDS (256 / 64)

struct class_set {
    uint64_t bits[WORDS];
};

/* The classes on which a state may differ from its fallback or, if it has none, from the rest. */
struct classes {
    struct class_set set;
    uint32_t count;
    uint8_t first[EF_SPARSE_CLASSES];
};

struct row {
    struct classes own;
    struct class_set unknown;
    uint32_t rest; /* see follow_the_rest */
    uint32_t cells[];
};

struct builder {
    struct ef_dfa *dfa;
    struct class_set all;
    uint32_t *queue; /* the states that are reached, in that order */
    size_t queue_count;
    size_t cell_count;
};

static struct row *row_around(uint32_t *cells)
{
    return (struct row *)((char *)cells - offsetof(struct row, cells));
}

void ef_dfa_clear(struct ef_dfa *dfa)
{
    for (size_t i = 0; i < dfa->state_count; i++) {
        if (dfa->states[i].row)
            free(row_around(dfa->states[i].row));
    }
    free(dfa->states);
    ef_subsets_clear(&dfa->subsets);
    ef_interner_clear(&dfa->verdicts);
    *dfa = (struct ef_dfa){0};
}

static inline void add_class(struct classes *classes, uint8_t class)
{
    uint64_t bit = 1ULL << class % 64;

    if (classes->set.bits[class / 64] & bit)
        return;
    classes->set.bits[class / 64] |= bit;
    if (classes->count++ < EF_SPARSE_CLASSES)
        classes->first[classes->count - 1] = class;
}

static uint32_t state_of(struct ef_dfa *dfa, uint32_t set)
{
    if (set == dfa->state_count)
        EF_APPEND(dfa->states, dfa->state_count)->fallback = EF_DFA_UNKNOWN;
    return set;
}

static uint32_t reach(struct builder *builder, uint32_t set)
{
    uint32_t state = state_of(builder->dfa, set);

    if (!builder->dfa->states[state].is_reached) {
        builder->dfa->states[state].is_reached = true;
        *EF_APPEND(builder->queue, builder->queue_count) = state;
    }
    return state;
}

/*
 * A node with no star before it has come the whole way. One that takes any byte counts for nothing,
 * and so stays in each fallback.
 */
static uint32_t progress_of(const struct ef_node *node)
{
    if (node->loops || node->takes_any)
        return 0;
    return node->past_star ? node->past_star : UINT32_MAX;
}

static void add_moves(struct classes *classes, const struct ef_subsets *subsets, uint32_t node)
{
    for (uint32_t move = subsets->first_move[node]; move < subsets->first_move[node + 1]; move++)
        add_class(classes, subsets->move_classes[move]);
}

/* Gives the state its fallback, if it can have one, and returns its own classes. */
static struct classes find_fallback(struct ef_dfa *dfa, uint32_t state)
{
    struct ef_subsets *subsets = &dfa->subsets;
    const struct ef_node *nodes = subsets->nfa->nodes;
    size_t count;
    const uint32_t *members = ef_subset_members(subsets, state, &count);
    struct classes own = {0};
    uint32_t furthest = 0;
    size_t kept = 0;

    subsets->work += count;
    for (size_t i = 0; i < count; i++) {
        if (progress_of(&nodes[members[i]]) > furthest)
            furthest = progress_of(&nodes[members[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        if (progress_of(&nodes[members[i]]) < furthest) {
            subsets->members[kept++] = members[i];
            continue;
        }
        add_moves(&own, subsets, members[i]);
        if (nodes[members[i]].label)
            add_class(&own, 0);
    }
    if (furthest > 0) {
        uint32_t fallback = state_of(
            dfa, ef_interner_add(&subsets->sets, subsets->members, kept * sizeof(*members)));

        dfa->states[state].fallback = fallback;
        return own;
    }
    add_class(&own, 0);
    for (size_t i = 0; i < count; i++) {
        add_moves(&own, subsets, members[i]);
        add_class(&own, subsets->class_of[nodes[members[i]].barrier]);
    }
    return own;
}

static struct row *add_row(struct builder *builder, uint32_t state, struct classes own)
{
    uint32_t classes = builder->dfa->subsets.classes;
    struct row *row = ef_resize(NULL, sizeof(*row) + classes * sizeof(*row->cells), 1);

    *row = (struct row){own, builder->all, EF_DFA_UNKNOWN};
    memset(row->cells, 0xff, classes * sizeof(*row->cells));
    builder->dfa->states[state].row = row->cells;
    builder->cell_count += classes;
    return row;
}

static struct class_set without(struct class_set set, const struct classes *classes)
{
    for (size_t word = 0; word < WORDS; word++)
        set.bits[word] &= ~classes->set.bits[word];
    return set;
}

/* A sparse state that turns out to be another's fallback keeps what it knows. */
static struct row *row_of(struct builder *builder, uint32_t state)
{
    if (builder->dfa->states[state].row)
        return row_around(builder->dfa->states[state].row);

    struct row *row = add_row(builder, state, find_fallback(builder->dfa, state));
    const struct ef_dfa_state *known = &builder->dfa->states[state];

    if (known->is_sparse) {
        row->unknown = without(row->unknown, &row->own);
        for (size_t i = 0; i < EF_SPARSE_CLASSES; i++)
            row->cells[known->classes[i]] = known->targets[i];
    }
    return row;
}

static uint32_t work_out(struct builder *builder, uint32_t state, uint32_t class)
{
    struct ef_dfa *dfa = builder->dfa;
    union ef_verdict verdict;

    if (class != 0)
        return reach(builder, ef_subset_follow(&dfa->subsets, state, class));
    ef_subset_decide(&dfa->subsets, state, &verdict);
    return ef_interner_add(&dfa->verdicts, &verdict, sizeof(verdict));
}

/* Without a fallback, the classes that no node names all lead to one state. */
static uint32_t follow_the_rest(struct builder *builder, uint32_t state, struct row *row,
                                uint32_t class)
{
    if (row->rest == EF_DFA_UNKNOWN)
        row->rest = work_out(builder, state, class);
    return row->rest;
}

/*
 * Fills in a state's cells for these classes. Only what some text needs is ever filled in, so every
 * state and verdict of the tables can occur. The recursion ends, as each fallback has come less far
 * than the one before.
 */
/* NOLINTNEXTLINE(misc-no-recursion) */
static const uint32_t *fill_row(struct builder *builder, uint32_t state, struct class_set wanted)
{
    struct row *row = row_of(builder, state);
    uint32_t fallback = builder->dfa->states[state].fallback;
    struct class_set inherited = {0};
    const uint32_t *from = NULL;
    uint64_t any = 0;

    for (size_t word = 0; word < WORDS; word++) {
        wanted.bits[word] &= row->unknown.bits[word];
        row->unknown.bits[word] &= ~wanted.bits[word];
        any |= inherited.bits[word] = wanted.bits[word] & ~row->own.set.bits[word];
    }
    if (any && fallback != EF_DFA_UNKNOWN)
        from = fill_row(builder, fallback, inherited);
    for (uint32_t word = 0; word < WORDS; word++) {
        for (uint64_t bits = wanted.bits[word] & ~inherited.bits[word]; bits; bits &= bits - 1) {
            uint32_t class = word * 64 + (uint32_t)__builtin_ctzll(bits);

            row->cells[class] = work_out(builder, state, class);
        }
        for (uint64_t bits = inherited.bits[word]; bits; bits &= bits - 1) {
            uint32_t class = word * 64 + (uint32_t)__builtin_ctzll(bits);

            row->cells[class] = from ? from[class] : follow_the_rest(builder, state, row, class);
        }
    }
    return row->cells;
}

static void expand(struct builder *builder, uint32_t state)
{
    struct ef_dfa *dfa = builder->dfa;
    struct classes own = {0};

    if (!dfa->states[state].row) {
        own = find_fallback(dfa, state);
        if (dfa->states[state].fallback == EF_DFA_UNKNOWN || own.count > EF_SPARSE_CLASSES)
            add_row(builder, state, own);
    }
    if (dfa->states[state].row) {
        fill_row(builder, state, builder->all);
        return;
    }
    for (uint32_t i = 0; i < EF_SPARSE_CLASSES; i++) {
        uint32_t target =
            i < own.count ? work_out(builder, state, own.first[i]) : dfa->states[state].targets[0];

        dfa->states[state].classes[i] = own.first[i < own.count ? i : 0];
        dfa->states[state].targets[i] = target;
    }
    dfa->states[state].is_sparse = true;
    fill_row(builder, dfa->states[state].fallback, without(builder->all, &own));
}

static bool is_over_budget(const struct builder *builder)
{
    const struct ef_subsets *subsets = &builder->dfa->subsets;

    return subsets->sets.count > EF_DFA_STATES_MAX || builder->cell_count > CELLS_MAX ||
           subsets->sets.pool_size > SET_BYTES_MAX || subsets->work > WORK_MAX;
}

int ef_dfa_build(const struct ef_nfa *nfa, struct ef_dfa *dfa)
{
    struct builder builder = {.dfa = dfa};
    size_t done = 0;

    ef_subsets_open(&dfa->subsets, nfa);
    for (uint32_t class = 0; class < dfa->subsets.classes; class ++)
        builder.all.bits[class / 64] |= 1ULL << class % 64;
    for (size_t start = 0; start < EF_NFA_STARTS_MAX; start++) {
        if (nfa->start[start])
            dfa->start[start] = reach(&builder, ef_subset_start(&dfa->subsets, start));
    }
    while (done < builder.queue_count && !is_over_budget(&builder))
        expand(&builder, builder.queue[done++]);
    free(builder.queue);
    return done < builder.queue_count ? -E2BIG : 0;
}

uint32_t ef_dfa_find_culprit(const struct ef_dfa *dfa)
{
    const struct ef_nfa *nfa = dfa->subsets.nfa;
    EF_FREE size_t *shares = ef_alloc(nfa->node_count, sizeof(*shares));
    size_t count;

    for (uint32_t state = 0; state < dfa->state_count; state++) {
        const uint32_t *nodes = ef_subset_members(&dfa->subsets, state, &count);

        for (size_t i = 0; i < count; i++)
            shares[nodes[i]]++;
    }
    /*
     * A pattern's leading star is part of every state without adding any, so it is not blamed. That
     * of a `local` rule is: it is alive for insiders only, and so doubles the states.
     */
    for (size_t start = 0; start < EF_NFA_STARTS_MAX; start++) {
        if (!nfa->start[start] || start == EF_START_INSIDER)
            continue;

        const uint32_t *nodes = ef_subset_members(&dfa->subsets, dfa->start[start], &count);

        for (size_t i = 0; i < count; i++)
            shares[nodes[i]] = 0;
    }

    EF_FREE size_t *totals = ef_alloc((size_t)nfa->owner + 1, sizeof(*totals));
    uint32_t culprit = 0;

    for (size_t node = 1; node < nfa->node_count; node++) {
        uint32_t owner = nfa->nodes[node].owner;

        if (owner && (totals[owner] += shares[node]) > totals[culprit])
            culprit = owner;
    }
    return culprit;
}

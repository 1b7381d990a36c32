/* Lays an automaton out as tables. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "automaton/dfa.h"
#include "base/memory.h"

struct slot {
    uint32_t verdict; /* of a text that ends in this state */
    uint32_t number;  /* in the tables */
    uint16_t position;
    bool is_open;     /* some longer text gets another verdict */
    bool is_fallback; /* of a sparse state of the tables */
};

struct layout {
    const struct ef_dfa *dfa;
    struct slot *slots; /* of each state */
    uint32_t dense_count;
    uint32_t state_count;
};

static uint32_t verdict_of(const struct ef_dfa *dfa, const struct ef_dfa_state *state)
{
    for (size_t i = 0; state->is_sparse && i < EF_SPARSE_CLASSES; i++) {
        if (state->classes[i] == 0)
            return state->targets[i];
    }
    return (state->is_sparse ? &dfa->states[state->fallback] : state)->row[0];
}

static inline bool differs(const struct layout *layout, uint32_t target, uint32_t verdict)
{
    return layout->slots[target].is_open || layout->slots[target].verdict != verdict;
}

static bool leads_elsewhere(const struct layout *layout, uint32_t number)
{
    const struct ef_dfa_state *state = &layout->dfa->states[number];
    const uint32_t *row = layout->dfa->states[state->is_sparse ? state->fallback : number].row;
    uint32_t verdict = layout->slots[number].verdict;
    uint32_t same = number;

    for (size_t i = 0; state->is_sparse && i < EF_SPARSE_CLASSES; i++) {
        if (state->classes[i] != 0 && differs(layout, state->targets[i], verdict))
            return true;
    }
    for (uint32_t class = 1; class < layout->dfa->subsets.classes; class ++) {
        if (row[class] == same ||
            (state->is_sparse && memchr(state->classes, (int)class, EF_SPARSE_CLASSES)))
            continue;
        if (differs(layout, row[class], verdict))
            return true;
        same = row[class];
    }
    return false;
}

/* A state is nearly always made before those that it leads to, so going backwards ends soon. */
static void find_open_states(struct layout *layout)
{
    const struct ef_dfa *dfa = layout->dfa;

    for (uint32_t state = 0; state < dfa->state_count; state++) {
        if (dfa->states[state].is_reached)
            layout->slots[state].verdict = verdict_of(dfa, &dfa->states[state]);
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t state = (uint32_t)dfa->state_count; state-- > 0;) {
            if (dfa->states[state].is_reached && !layout->slots[state].is_open &&
                leads_elsewhere(layout, state))
                changed = layout->slots[state].is_open = true;
        }
    }
}

static bool is_dense(const struct layout *layout, uint32_t state)
{
    const struct slot *slot = &layout->slots[state];

    return slot->is_fallback || (slot->is_open && !layout->dfa->states[state].is_sparse);
}

static void number_states(struct layout *layout)
{
    const struct ef_dfa *dfa = layout->dfa;

    for (uint32_t state = 0; state < dfa->state_count; state++) {
        if (layout->slots[state].is_open && dfa->states[state].is_sparse)
            layout->slots[dfa->states[state].fallback].is_fallback = true;
    }
    for (uint32_t state = 0; state < dfa->state_count; state++) {
        if (is_dense(layout, state))
            layout->slots[state].number = layout->dense_count++;
    }
    layout->state_count = layout->dense_count;
    for (uint32_t state = 0; state < dfa->state_count; state++) {
        if (layout->slots[state].is_open && !is_dense(layout, state))
            layout->slots[state].number = layout->state_count++;
    }
}

/* A state that is not open is replaced by its verdict, so that the matcher stops early. */
static void find_positions(struct layout *layout)
{
    for (struct slot *slot = layout->slots; slot < layout->slots + layout->dfa->state_count; slot++)
        slot->position =
            (uint16_t)(slot->is_open ? slot->number : layout->state_count + slot->verdict);
}

/* A cell that no text needs leads to the first verdict. */
static inline uint16_t cell_for(const struct layout *layout, uint32_t class, uint32_t target)
{
    if (target == EF_DFA_UNKNOWN)
        return (uint16_t)layout->state_count;
    return class == 0 ? (uint16_t)(layout->state_count + target) : layout->slots[target].position;
}

static void write_state(const struct layout *layout, uint32_t number, struct ef_tables *tables)
{
    const struct ef_dfa_state *state = &layout->dfa->states[number];
    const struct slot *slot = &layout->slots[number];
    const uint32_t classes = tables->classes;

    if (is_dense(layout, number)) {
        uint16_t *cells = &tables->cells[(size_t)slot->number * classes];
        const uint32_t *row = layout->dfa->states[state->is_sparse ? state->fallback : number].row;

        cells[0] = cell_for(layout, 0, row[0]);
        for (uint32_t class = 1; class < classes; class ++)
            cells[class] = cell_for(layout, class, row[class]);
        for (size_t i = 0; state->is_sparse && i < EF_SPARSE_CLASSES; i++)
            cells[state->classes[i]] = cell_for(layout, state->classes[i], state->targets[i]);
    } else if (slot->is_open) {
        struct ef_sparse_state *sparse =
            (void *)&tables->cells[ef_tables_sparse_cell(tables, slot->number)];

        sparse->fallback = (uint16_t)layout->slots[state->fallback].number;
        for (size_t i = 0; i < EF_SPARSE_CLASSES; i++) {
            sparse->classes[i] = state->classes[i];
            sparse->targets[i] = cell_for(layout, state->classes[i], state->targets[i]);
        }
    }
}

int ef_dfa_pack(const struct ef_dfa *dfa, struct ef_tables **result)
{
    EF_FREE struct slot *slots = ef_alloc(dfa->state_count, sizeof(*slots));
    struct layout layout = {.dfa = dfa, .slots = slots};

    find_open_states(&layout);
    number_states(&layout);
    find_positions(&layout);

    struct ef_tables head = {
        .states = (uint16_t)layout.state_count,
        .sparse_states = (uint16_t)(layout.state_count - layout.dense_count),
        .classes = (uint16_t)dfa->subsets.classes,
        .verdicts = (uint16_t)dfa->verdicts.count,
    };

    if (layout.state_count + dfa->verdicts.count > EF_POSITIONS_MAX ||
        ef_tables_size(&head) > EF_TABLES_SIZE_MAX)
        return -E2BIG;

    struct ef_tables *tables = ef_alloc(ef_tables_size(&head), 1);
    union ef_verdict *verdicts = (void *)((char *)tables + ef_tables_verdicts_offset(&head));

    *tables = head;
    memcpy(tables->class_of, dfa->subsets.class_of, sizeof(tables->class_of));
    for (size_t start = 0; start < EF_START_COUNT; start++)
        tables->start[start] = slots[dfa->start[start]].position;
    for (uint32_t state = 0; state < dfa->state_count; state++)
        write_state(&layout, state, tables);
    for (uint32_t i = 0; i < head.verdicts; i++) {
        memcpy(&verdicts[i], ef_interner_get(&dfa->verdicts, i, NULL), sizeof(*verdicts));
        if (verdicts[i].program.next_pass)
            verdicts[i].program.next_pass =
                slots[dfa->start[verdicts[i].program.next_pass]].position;
    }
    *result = tables;
    return 0;
}

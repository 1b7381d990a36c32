/* Lays automata out as one set of tables. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "automaton/dfa.h"
#include "automaton/walk.h"
#include "base/memory.h"

struct slot {
    uint32_t verdict; /* of a text that ends in this state */
    uint32_t number;  /* in the tables */
    uint16_t position;
    bool is_open;     /* some longer text gets another verdict */
    bool is_fallback; /* of a sparse state of the tables */
};

/* Where the states and verdicts of one automaton go. */
struct layout {
    const struct ef_dfa *dfa;
    struct slot *slots; /* of each state */
    uint32_t first_verdict;
    uint8_t own_class[256];    /* by class of the tables */
    uint8_t common_class[256]; /* by class of the automaton, if that is one byte's */
};

struct layouts {
    struct layout *items;
    size_t count;
};

static void layouts_clear(struct layouts *layouts)
{
    for (size_t i = 0; i < layouts->count; i++)
        free(layouts->items[i].slots);
    free(layouts->items);
}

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

static void find_fallbacks(struct layout *layout)
{
    const struct ef_dfa *dfa = layout->dfa;

    for (uint32_t state = 0; state < dfa->state_count; state++) {
        if (layout->slots[state].is_open && dfa->states[state].is_sparse)
            layout->slots[dfa->states[state].fallback].is_fallback = true;
    }
}

/* Numbers the dense or the sparse states from `count` on, and returns the new count. */
static uint32_t number_states(const struct layouts *layouts, bool dense, uint32_t count)
{
    for (struct layout *layout = layouts->items; layout < layouts->items + layouts->count;
         layout++) {
        for (uint32_t state = 0; state < layout->dfa->state_count; state++) {
            if (is_dense(layout, state) ? dense : !dense && layout->slots[state].is_open)
                layout->slots[state].number = count++;
        }
    }
    return count;
}

/* Two bytes share a class of the tables if they share one in every automaton. */
static void merge_classes(const struct layouts *layouts, struct ef_tables *head)
{
    EF_AUTO(ef_interner_clear) struct ef_interner classes = {0};
    EF_FREE uint8_t *own = ef_alloc(layouts->count, sizeof(*own));

    for (size_t byte = 0; byte < 256; byte++) {
        for (size_t i = 0; i < layouts->count; i++)
            own[i] = layouts->items[i].dfa->subsets.class_of[byte];
        head->class_of[byte] = (uint8_t)ef_interner_add(&classes, own, layouts->count);
        for (size_t i = 0; i < layouts->count; i++) {
            layouts->items[i].own_class[head->class_of[byte]] = own[i];
            layouts->items[i].common_class[own[i]] = head->class_of[byte];
        }
    }
    head->classes = (uint16_t)classes.count;
}

/* A cell that no text needs leads to the automaton's first verdict. */
static inline uint16_t cell_for(const struct layout *layout, uint32_t class, uint32_t target)
{
    if (target == EF_DFA_UNKNOWN)
        return (uint16_t)layout->first_verdict;
    return class == 0 ? (uint16_t)(layout->first_verdict + target) : layout->slots[target].position;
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
            cells[class] = cell_for(layout, class, row[layout->own_class[class]]);
        for (size_t i = 0; state->is_sparse && i < EF_SPARSE_CLASSES; i++)
            cells[layout->common_class[state->classes[i]]] =
                cell_for(layout, state->classes[i], state->targets[i]);
    } else if (slot->is_open) {
        struct ef_sparse_state *sparse = ef_tables_sparse(tables, slot->number);

        sparse->fallback = (uint16_t)layout->slots[state->fallback].number;
        for (size_t i = 0; i < EF_SPARSE_CLASSES; i++) {
            sparse->classes[i] = layout->common_class[state->classes[i]];
            sparse->targets[i] = cell_for(layout, state->classes[i], state->targets[i]);
        }
    }
}

/* A state that is not open is replaced by its verdict, so that the matcher stops early. */
static void write_automaton(const struct layout *layout, struct ef_tables *tables, uint16_t *starts)
{
    const struct ef_dfa *dfa = layout->dfa;
    union ef_verdict *verdicts = ef_tables_verdicts(tables);

    for (struct slot *slot = layout->slots; slot < layout->slots + dfa->state_count; slot++)
        slot->position =
            (uint16_t)(slot->is_open ? slot->number : layout->first_verdict + slot->verdict);
    for (uint32_t state = 0; state < dfa->state_count; state++)
        write_state(layout, state, tables);
    for (uint32_t i = 0; i < dfa->verdicts.count; i++)
        memcpy(&verdicts[layout->first_verdict - tables->states + i],
               ef_interner_get(&dfa->verdicts, i, NULL), sizeof(*verdicts));
    for (size_t start = 0; start < EF_NFA_STARTS_MAX; start++) {
        if (dfa->subsets.nfa->start[start])
            starts[start] = layout->slots[dfa->start[start]].position;
    }
}

int ef_dfas_pack(const struct ef_dfa *dfas, size_t count, struct ef_tables **result)
{
    EF_AUTO(layouts_clear) struct layouts layouts = {ef_alloc(count, sizeof(struct layout)), count};
    uint16_t starts[EF_NFA_STARTS_MAX] = {0};

    for (size_t i = 0; i < count; i++) {
        layouts.items[i].dfa = &dfas[i];
        layouts.items[i].slots = ef_alloc(dfas[i].state_count, sizeof(struct slot));
        find_open_states(&layouts.items[i]);
        find_fallbacks(&layouts.items[i]);
    }

    uint32_t dense = number_states(&layouts, true, 0);
    uint32_t states = number_states(&layouts, false, dense);
    uint32_t positions = states;

    for (size_t i = 0; i < count; i++) {
        layouts.items[i].first_verdict = positions;
        positions += (uint32_t)dfas[i].verdicts.count;
    }

    struct ef_tables head = {.states = (uint16_t)states,
                             .sparse_states = (uint16_t)(states - dense),
                             .verdicts = (uint16_t)(positions - states)};

    merge_classes(&layouts, &head);
    if (positions > EF_POSITIONS_MAX || ef_tables_size(&head) > EF_TABLES_SIZE_MAX)
        return -E2BIG;

    struct ef_tables *tables = ef_alloc(ef_tables_size(&head), 1);

    *tables = head;
    for (size_t i = 0; i < count; i++)
        write_automaton(&layouts.items[i], tables, starts);
    memcpy(tables->start, starts, sizeof(tables->start));
    for (uint32_t i = 0; i < head.verdicts; i++) {
        __u16 *next_pass = &ef_tables_verdicts(tables)[i].entry.next_pass;

        *next_pass = *next_pass ? starts[*next_pass] : 0;
    }
    *result = tables;
    return 0;
}

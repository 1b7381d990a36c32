/* The sets of nodes that are alive after a text. Equal sets have one number. */
#pragma once

#include "automaton/nfa.h"
#include "base/interner.h"

/* A move on any byte is filed under the class of NUL, which no pattern names. */
#define EF_CLASS_ANY 0

struct ef_subsets {
    const struct ef_nfa *nfa;
    struct ef_interner sets;
    uint32_t classes;
    uint8_t class_of[256];
    uint32_t *representatives;
    /* The moves of a representative n lie from first_move[n] up to first_move[n + 1]. */
    uint32_t *first_move;
    uint8_t *move_classes;
    uint32_t *move_targets;
    struct ef_label *labels; /* room for those of one set */
    size_t work;             /* for the caller's budget of time */
    /*
     * The set that is being gathered. A node or a group of equivalent nodes is in it if its mark
     * equals `round`, so a new set starts without clearing the marks.
     */
    uint32_t *members;
    size_t member_count;
    uint32_t *node_marks;
    uint32_t *group_marks;
    uint32_t round;
};

void ef_subsets_open(struct ef_subsets *subsets, const struct ef_nfa *nfa);
void ef_subsets_clear(struct ef_subsets *subsets);

/* Returns a set's nodes, sorted. They stay where they are until the next set is made. */
static inline const uint32_t *ef_subset_members(const struct ef_subsets *subsets, uint32_t set,
                                                size_t *count)
{
    const uint32_t *members = ef_interner_get(&subsets->sets, set, count);

    *count /= sizeof(*members);
    return members;
}

/* The set before the first byte, from an index of the automaton's `start`. */
uint32_t ef_subset_start(struct ef_subsets *subsets, size_t start);
/* The set after one more byte, of a class other than NUL's. */
uint32_t ef_subset_follow(struct ef_subsets *subsets, uint32_t set, uint32_t class);
/* The verdict of a text that ends in this set. */
void ef_subset_decide(struct ef_subsets *subsets, uint32_t set, union ef_verdict *verdict);

/* The verdict that tables would give. For a few texts this is much less work than making them. */
void ef_subsets_match(struct ef_subsets *subsets, size_t start, const char *text,
                      union ef_verdict *verdict);

/*
 * In share.c. Returns, for each node, one that behaves the same and represents all such. The caller
 * frees the array.
 */
uint32_t *ef_nfa_find_representatives(const struct ef_nfa *nfa);

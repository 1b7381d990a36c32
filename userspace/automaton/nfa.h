/*
 * Patterns as a nondeterministic automaton. It is shaped as tries, so that patterns with a common
 * start share their nodes, and only a few nodes are alive at any byte of a text.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/tables.h"
#include "base/interner.h"

/* The starts of enum ef_start come first. Only a `next_pass` leads to the others. */
#define EF_NFA_STARTS_MAX (EF_START_COUNT + EF_PASSES_MAX + 2)

/* Nodes, edges and labels are numbered from 1, so that 0 can mean none. */
struct ef_edge {
    uint32_t target;
    uint32_t next;
    int token; /* see pattern.h */
};

/* A text that an exception matches is not matched by the suspects of the same rank. */
enum ef_role {
    EF_ROLE_PLAIN,
    EF_ROLE_SUSPECT,
    EF_ROLE_EXCEPTION,
    EF_ROLE_COUNT,
};

struct ef_node {
    uint32_t moves;    /* the head of the list of edges that consume a byte */
    uint32_t links;    /* the head of the list of edges that consume nothing */
    uint32_t label;    /* counts towards the verdict if the text ends here */
    uint32_t group;    /* of equivalent nodes, which match the same texts; 0 for none */
    uint32_t owner;    /* the rule, from 1, to blame if the automaton grows too large here */
    uint8_t rank;      /* the rule's precedence, of which 1 is the highest; 0 if it has none */
    uint8_t barrier;   /* the byte that wildcards do not take here */
    bool loops;        /* stays alive on any byte but the barrier: it is a star */
    bool certain;      /* its pattern will match whatever follows, so lower ranks can be dropped */
    bool folds;        /* a letter matches either case, and `_`, `-` and `.` each other */
    uint8_t role;      /* enum ef_role */
    bool takes_any;    /* one of its moves is a `?` */
    uint8_t past_star; /* the bytes since the last star, up to 255; 0 if no star comes before it */
};

/* What a pattern means to the automaton's owner, if a text matches it. */
struct ef_label {
    uint32_t kind;    /* of the owner's own enum */
    uint32_t subject; /* such as a rule's index or a bit */
    uint8_t rank;     /* as in struct ef_node */
    uint8_t role;
    uint16_t is_conditional; /* another label may cancel it, so it drops no lower ranks */
};

/*
 * Gives the verdict of a text that has matched these labels. `verdict` comes filled with the
 * automaton's `initial`. Its `next_pass` is an index into `start`, of this automaton or another,
 * since positions are known only once the tables are laid out.
 */
typedef void ef_decide(const void *context, const struct ef_label *labels, size_t count,
                       union ef_verdict *verdict);

/* The nodes where a label's patterns end. `open` is for those that end in a star. */
struct ef_ending {
    uint32_t closed;
    uint32_t open;
};

struct ef_nfa {
    struct ef_node *nodes;
    size_t node_count;
    struct ef_edge *edges;
    size_t edge_count;
    struct ef_interner labels;
    struct ef_ending *endings;         /* of each label */
    uint32_t start[EF_NFA_STARTS_MAX]; /* 0 for those that belong to other automata */
    uint32_t owner;                    /* the owner that new nodes get */
    union ef_verdict initial;
    ef_decide *decide;
    const void *context;
};

void ef_nfa_clear(struct ef_nfa *nfa);

uint32_t ef_nfa_add(struct ef_nfa *nfa, struct ef_node node);
/* Adds an edge that consumes nothing: a text that reaches `from` has also reached `to`. */
void ef_nfa_link(struct ef_nfa *nfa, uint32_t from, uint32_t to);
void ef_nfa_move(struct ef_nfa *nfa, uint32_t from, int token, uint32_t to);

/* Follows the first `length` bytes of a pattern, making the nodes that are missing. */
uint32_t ef_nfa_extend(struct ef_nfa *nfa, uint32_t from, const char *pattern, size_t length);

/* Returns the node that has this label. An open one takes whatever follows. */
uint32_t ef_nfa_ending(struct ef_nfa *nfa, struct ef_label label, bool open);
/* Adds a whole pattern, or its last part, which ends in the label. */
void ef_nfa_add_pattern(struct ef_nfa *nfa, uint32_t from, const char *pattern,
                        struct ef_label label);
/* Returns NULL if the node has none. */
const struct ef_label *ef_nfa_label_of(const struct ef_nfa *nfa, uint32_t node);

/* Finds the nodes that are alive after a text, and returns how many. The caller frees `*alive`. */
size_t ef_nfa_run(const struct ef_nfa *nfa, uint32_t from, const char *text, uint32_t **alive);

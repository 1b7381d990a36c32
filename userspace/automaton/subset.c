#include "automaton/subset.h"

#include <stdlib.h>
#include <string.h>

#include "automaton/pattern.h"
#include "base/memory.h"

/* Each byte that some pattern names gets a class, and all others share one. */
static void assign_classes(struct ef_subsets *subsets)
{
    const struct ef_nfa *nfa = subsets->nfa;
    bool named[EF_TOKEN_STAR + 1] = {false};
    uint32_t others = 0;

    for (size_t edge = 1; edge < nfa->edge_count; edge++)
        named[nfa->edges[edge].token] = true;
    for (size_t node = 1; node < nfa->node_count; node++)
        named[nfa->nodes[node].barrier] = true;
    subsets->classes = 1;
    for (size_t byte = 1; byte < 256; byte++) {
        if (!named[byte] && others == 0)
            others = subsets->classes++;
        subsets->class_of[byte] = (uint8_t)(named[byte] ? subsets->classes++ : others);
    }
}

static void file_moves(struct ef_subsets *subsets)
{
    const struct ef_nfa *nfa = subsets->nfa;
    uint32_t count = 0;

    for (uint32_t node = 1; node < nfa->node_count; node++) {
        uint32_t edge = subsets->representatives[node] == node ? nfa->nodes[node].moves : 0;

        for (; edge; edge = nfa->edges[edge].next, count++) {
            int token = nfa->edges[edge].token;

            subsets->move_classes[count] =
                token == EF_TOKEN_ANY ? EF_CLASS_ANY : subsets->class_of[token];
            subsets->move_targets[count] = nfa->edges[edge].target;
        }
        subsets->first_move[node + 1] = count;
    }
}

void ef_subsets_open(struct ef_subsets *subsets, const struct ef_nfa *nfa)
{
    *subsets = (struct ef_subsets){
        .nfa = nfa,
        .representatives = ef_nfa_find_representatives(nfa),
        .first_move = ef_alloc(nfa->node_count + 1, sizeof(uint32_t)),
        .move_classes = ef_alloc(nfa->edge_count, sizeof(uint8_t)),
        .move_targets = ef_alloc(nfa->edge_count, sizeof(uint32_t)),
        .members = ef_alloc(nfa->node_count, sizeof(uint32_t)),
        .labels = ef_alloc(2 * nfa->labels.count, sizeof(struct ef_label)),
        .node_marks = ef_alloc(nfa->node_count, sizeof(uint32_t)),
        .group_marks = ef_alloc(nfa->node_count, sizeof(uint32_t)),
    };
    assign_classes(subsets);
    file_moves(subsets);
}

void ef_subsets_clear(struct ef_subsets *subsets)
{
    ef_interner_clear(&subsets->sets);
    free(subsets->representatives);
    free(subsets->first_move);
    free(subsets->move_classes);
    free(subsets->move_targets);
    free(subsets->members);
    free(subsets->labels);
    free(subsets->node_marks);
    free(subsets->group_marks);
    *subsets = (struct ef_subsets){0};
}

static void begin_set(struct ef_subsets *subsets)
{
    subsets->round++;
    subsets->member_count = 0;
}

static inline void add_member(struct ef_subsets *subsets, uint32_t node)
{
    node = subsets->representatives[node];
    if (subsets->node_marks[node] != subsets->round) {
        subsets->node_marks[node] = subsets->round;
        subsets->members[subsets->member_count++] = node;
    }
}

static int compare_nodes(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Nearly every set has under a dozen members. For so few, insertion sort beats qsort. */
static void sort_members(struct ef_subsets *subsets)
{
    uint32_t *members = subsets->members;
    size_t count = subsets->member_count;

    if (count > 32) {
        qsort(members, count, sizeof(*members), compare_nodes);
        subsets->work += count * 4;
        return;
    }
    for (size_t i = 1; i < count; i++) {
        uint32_t moving = members[i];
        size_t j = i;

        for (; j > 0 && members[j - 1] > moving; j--)
            members[j] = members[j - 1];
        members[j] = moving;
    }
}

/* For each enum ef_role, a bit for each rank at which a member has it. */
struct ranks {
    uint32_t alive[EF_ROLE_COUNT];
    uint32_t certain[EF_ROLE_COUNT];
};

/* Adds what the members link to. */
static struct ranks close_set(struct ef_subsets *subsets)
{
    const struct ef_nfa *nfa = subsets->nfa;
    struct ranks ranks = {0};

    for (size_t i = 0; i < subsets->member_count; i++) {
        const struct ef_node *node = &nfa->nodes[subsets->members[i]];

        ranks.alive[node->role] |= 1U << node->rank;
        ranks.certain[node->role] |= (uint32_t)node->certain << node->rank;
        for (uint32_t edge = node->links; edge; edge = nfa->edges[edge].next) {
            subsets->work++;
            add_member(subsets, nfa->edges[edge].target);
        }
    }
    subsets->work += subsets->member_count;
    return ranks;
}

/*
 * Drops the nodes that can no longer change the verdict. Otherwise k patterns like *TOKEN* would
 * make a state for each of their 2^k combinations. They are:
 *
 *   - suspects whose exception is certain to match, and exceptions that have no suspect left;
 *   - all but one suspect of a rank where that one is certain to match;
 *   - all but one node of the highest rank that is certain to match, and those of lower ranks;
 *   - all but one of a group of equivalent nodes.
 */
static void drop_dominated(struct ef_subsets *subsets, const struct ranks *ranks)
{
    const struct ef_node *nodes = subsets->nfa->nodes;
    bool excepts = ranks->alive[EF_ROLE_EXCEPTION] != 0;
    uint32_t open = ranks->alive[EF_ROLE_SUSPECT] & ~ranks->certain[EF_ROLE_EXCEPTION];
    uint32_t decided = ranks->certain[EF_ROLE_SUSPECT] & open & ~ranks->alive[EF_ROLE_EXCEPTION];
    uint32_t winning = (ranks->certain[EF_ROLE_PLAIN] | decided) & ~1U;
    uint32_t top = winning & -winning;
    uint32_t taken = 0;
    size_t kept = 0;

    for (size_t i = 0; i < subsets->member_count; i++) {
        uint32_t member = subsets->members[i];
        const struct ef_node *node = &nodes[member];
        uint32_t rank = 1U << node->rank;

        if (node->role && excepts) {
            if (!(open & rank))
                continue;
            if (node->role == EF_ROLE_SUSPECT && (ranks->certain[EF_ROLE_SUSPECT] & rank)) {
                if (!node->certain || (taken & rank))
                    continue;
                taken |= rank;
            }
        }
        if (top && rank >= top) {
            if (rank > top || !node->certain || !winning || (node->role && !(decided & rank)))
                continue;
            winning = 0;
        }
        if (!node->moves && !node->loops && !node->label)
            continue;
        if (node->group && subsets->group_marks[node->group] == subsets->round)
            continue;
        subsets->group_marks[node->group] = subsets->round;
        subsets->members[kept++] = member;
    }
    subsets->member_count = kept;
}

static uint32_t finish_set(struct ef_subsets *subsets)
{
    struct ranks ranks = close_set(subsets);

    sort_members(subsets);
    drop_dominated(subsets, &ranks);
    return ef_interner_add(&subsets->sets, subsets->members,
                           subsets->member_count * sizeof(*subsets->members));
}

uint32_t ef_subset_start(struct ef_subsets *subsets, size_t start)
{
    begin_set(subsets);
    add_member(subsets, subsets->nfa->start[start]);
    return finish_set(subsets);
}

static inline void add_targets(struct ef_subsets *subsets, uint32_t node, uint32_t class)
{
    const uint8_t *at = subsets->move_classes + subsets->first_move[node];
    const uint8_t *end = subsets->move_classes + subsets->first_move[node + 1];

    for (; at < end && (at = *at == class ? at : memchr(at, (int)class, (size_t)(end - at))); at++)
        add_member(subsets, subsets->move_targets[at - subsets->move_classes]);
}

uint32_t ef_subset_follow(struct ef_subsets *subsets, uint32_t set, uint32_t class)
{
    size_t count;
    const uint32_t *members = ef_subset_members(subsets, set, &count);

    begin_set(subsets);
    subsets->work += count;
    for (size_t i = 0; i < count; i++) {
        const struct ef_node *node = &subsets->nfa->nodes[members[i]];
        bool is_barred = subsets->class_of[node->barrier] == class;

        if (node->loops && !is_barred)
            add_member(subsets, members[i]);
        if (node->takes_any && !is_barred)
            add_targets(subsets, members[i], EF_CLASS_ANY);
        if (node->moves)
            add_targets(subsets, members[i], class);
    }
    return finish_set(subsets);
}

void ef_subset_decide(struct ef_subsets *subsets, uint32_t set, union ef_verdict *verdict)
{
    const struct ef_nfa *nfa = subsets->nfa;
    size_t count;
    const uint32_t *members = ef_subset_members(subsets, set, &count);
    size_t label_count = 0;
    uint32_t excepted = 0;

    for (size_t i = 0; i < count; i++) {
        const struct ef_node *node = &nfa->nodes[members[i]];

        if (node->label && node->role == EF_ROLE_EXCEPTION)
            excepted |= 1U << node->rank;
    }
    for (size_t i = 0; i < count; i++) {
        const struct ef_node *node = &nfa->nodes[members[i]];

        if (node->label && !(node->role && (excepted >> node->rank & 1)))
            subsets->labels[label_count++] = *ef_nfa_label_of(nfa, members[i]);
    }
    *verdict = nfa->initial;
    nfa->decide(nfa->context, subsets->labels, label_count, verdict);
}

static bool is_final(const struct ef_subsets *subsets, uint32_t set)
{
    size_t count;
    const uint32_t *members = ef_subset_members(subsets, set, &count);

    for (size_t i = 0; i < count; i++) {
        const struct ef_node *node = &subsets->nfa->nodes[members[i]];

        if (node->moves || !node->loops || node->barrier)
            return false;
    }
    return true;
}

void ef_subsets_match(struct ef_subsets *subsets, size_t start, const char *text,
                      union ef_verdict *verdict)
{
    uint32_t set = ef_subset_start(subsets, start);

    for (; *text && !is_final(subsets, set); text++)
        set = ef_subset_follow(subsets, set, subsets->class_of[(uint8_t)*text]);
    ef_subset_decide(subsets, set, verdict);
}

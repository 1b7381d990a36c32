/* Turns `secret` rules into patterns over a value. */
#include <string.h>

#include "automaton/pattern.h"
#include "policy/compile/compiler.h"

/* The rules that have one pattern, each with another exception. One with none sorts first. */
struct group {
    const struct ef_rule *rules;
    size_t count;
    uint32_t subject;
    uint32_t tail; /* the node of the pattern's last star, if it has exceptions */
};

static bool have_same_tail(const struct group *a, const struct group *b)
{
    bool same = a->tail && a->subject == b->subject && a->count == b->count;

    for (size_t i = 0; same && i < a->count; i++)
        same = strcmp(a->rules[i].value, b->rules[i].value) == 0;
    return same;
}

static uint32_t add_tail(struct ef_compiler *compiler, const struct group *group, uint32_t rank)
{
    uint32_t tail =
        ef_nfa_add(&compiler->nfa, (struct ef_node){.rank = (uint8_t)rank, .barrier = '/'});

    ef_compiler_add_last_part(compiler, tail, "*",
                              (struct ef_label){EF_LABEL_SECRET, rank, group->subject});
    for (size_t i = 0; i < group->count; i++)
        ef_compiler_add_last_part(compiler, tail, group->rules[i].value,
                                  (struct ef_label){EF_LABEL_EXCEPTED, rank, group->subject});
    return tail;
}

/* Returns the node at which the values of all `secret` rules start, or 0 if there is none. */
static uint32_t add_secret_values(struct ef_compiler *compiler, uint32_t rank)
{
    static const char *const lead_ins[] = {"Authorization: ", "Bearer ", "bearer ", "token "};
    const struct ef_policy *policy = compiler->policy;
    const struct ef_rule *end = policy->rules + policy->rule_count;
    struct ef_nfa *nfa = &compiler->nfa;
    struct group last = {0}; /* that had exceptions */
    uint32_t root = 0;

    for (struct group group = {policy->rules, 1, 0, 0}; group.rules < end;
         group = (struct group){group.rules + group.count, 1, 0, 0}) {
        const char *pattern = group.rules->name;

        if (group.rules->keyword != EF_KEYWORD_SECRET)
            continue;
        while (group.rules + group.count < end &&
               group.rules[group.count].keyword == EF_KEYWORD_SECRET &&
               strcmp(group.rules[group.count].name, pattern) == 0)
            group.count++;
        if (!root)
            root = ef_nfa_add(nfa, (struct ef_node){.rank = (uint8_t)rank, .barrier = '/'});
        nfa->owner = (uint32_t)(group.rules - policy->rules) + 1;
        group.subject = compiler->first_of_line[group.rules - policy->rules];
        if (!group.rules->value) {
            ef_compiler_add_last_part(compiler, root, pattern,
                                      (struct ef_label){EF_LABEL_OBJECTS, rank, group.subject});
            continue;
        }
        group.tail = have_same_tail(&last, &group) ? last.tail : add_tail(compiler, &group, rank);
        ef_nfa_link(nfa, ef_nfa_extend(nfa, root, pattern, ef_pattern_stem_length(pattern)),
                    group.tail);
        last = group;
    }
    /* A token often travels as part of an HTTP header, after which its pattern starts anew. */
    for (size_t i = 0; root && i < EF_COUNT(lead_ins); i++)
        ef_nfa_link(nfa, ef_nfa_extend(nfa, root, lead_ins[i], strlen(lead_ins[i])), root);
    return root;
}

/*
 * A `secret` outranks every rule that passes a name whatever its value. It need not outrank a
 * `deny` of the name, and if it did, its states would be repeated for each of those. So it has two
 * ranks.
 */
void ef_compiler_add_secrets(struct ef_compiler *compiler)
{
    compiler->secrets[EF_RANK_EXACT] = add_secret_values(compiler, EF_RANK_VALUE_DENY);
    compiler->secrets[EF_RANK_PATTERN] = add_secret_values(compiler, EF_RANK_SECRET);
}

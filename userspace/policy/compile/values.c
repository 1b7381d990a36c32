/* Turns `secret` rules into patterns over a value. */
#include <string.h>

#include "automaton/pattern.h"
#include "policy/compile/automata.h"

/* All rules have the same rank, so the first that is certain to match ends the search. */
#define RANK 1

/* The subject of each is the first rule of a line. */
enum label {
    LABEL_SECRET,
    LABEL_EXCEPTED,
};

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
        same = strcmp(a->rules[i].secret.exception, b->rules[i].secret.exception) == 0;
    return same;
}

static uint32_t add_tail(struct ef_nfa *nfa, const struct group *group)
{
    uint32_t tail = ef_nfa_add(nfa, (struct ef_node){.rank = RANK, .barrier = '/'});
    struct ef_label label = {LABEL_SECRET, group->subject, .rank = RANK, .is_conditional = true};

    ef_nfa_add_pattern(nfa, tail, "*", label);
    label.kind = LABEL_EXCEPTED;
    for (size_t i = 0; i < group->count; i++)
        ef_nfa_add_pattern(nfa, tail, group->rules[i].secret.exception, label);
    return tail;
}

static void add_rules(struct ef_nfa *nfa, const struct ef_compilation *compilation, uint32_t root)
{
    const struct ef_policy *policy = compilation->policy;
    const struct ef_rule *end = policy->rules + policy->rule_count;
    struct group last = {0}; /* that had exceptions */

    for (struct group group = {policy->rules, 1, 0, 0}; group.rules < end;
         group = (struct group){group.rules + group.count, 1, 0, 0}) {
        const char *pattern = group.rules->secret.shape;

        if (group.rules->keyword != EF_KEYWORD_SECRET)
            continue;
        while (group.rules + group.count < end &&
               group.rules[group.count].keyword == EF_KEYWORD_SECRET &&
               strcmp(group.rules[group.count].secret.shape, pattern) == 0)
            group.count++;
        nfa->owner = (uint32_t)(group.rules - policy->rules) + 1;
        group.subject = compilation->first_of_line[group.rules - policy->rules];
        if (!group.rules->secret.exception) {
            ef_nfa_add_pattern(nfa, root, pattern,
                               (struct ef_label){LABEL_SECRET, group.subject, .rank = RANK});
            continue;
        }
        group.tail = have_same_tail(&last, &group) ? last.tail : add_tail(nfa, &group);
        ef_nfa_link(nfa, ef_nfa_extend(nfa, root, pattern, ef_pattern_stem_length(pattern)),
                    group.tail);
        last = group;
    }
}

static bool is_excepted(const struct ef_label *labels, size_t count, const struct ef_label *secret)
{
    for (size_t i = 0; secret->is_conditional && i < count; i++) {
        if (labels[i].kind == LABEL_EXCEPTED && labels[i].subject == secret->subject)
            return true;
    }
    return false;
}

static void decide(const void *context, const struct ef_label *labels, size_t count,
                   union ef_verdict *verdict)
{
    const struct ef_compilation *compilation = context;

    for (const struct ef_label *label = labels; label < labels + count; label++) {
        if (label->kind == LABEL_SECRET && !is_excepted(labels, count, label)) {
            verdict->entry.reason = EF_REASON_VALUE;
            verdict->entry.rule = (uint16_t)label->subject;
            verdict->entry.next_pass = compilation->after_refusal;
            return;
        }
    }
}

void ef_values_make(struct ef_nfa *nfa, const struct ef_compilation *compilation)
{
    static const char *const lead_ins[] = {"Authorization: ", "Bearer ", "bearer ", "token "};
    uint32_t name = ef_nfa_add(nfa, (struct ef_node){.barrier = '=', .loops = true});
    uint32_t value = ef_nfa_add(nfa, (struct ef_node){.rank = RANK, .barrier = '/'});

    nfa->decide = decide;
    nfa->initial.entry =
        (struct ef_entry_verdict){.rule = EF_NO_RULE, .grant = EF_NO_BIT, .required = EF_NO_BIT};
    nfa->start[EF_START_VALUE] = name;
    ef_nfa_move(nfa, name, '=', value);
    add_rules(nfa, compilation, value);
    /* A token often travels as part of an HTTP header, after which its pattern starts anew. */
    for (size_t i = 0; nfa->labels.count > 0 && i < EF_COUNT(lead_ins); i++)
        ef_nfa_link(nfa, ef_nfa_extend(nfa, value, lead_ins[i], strlen(lead_ins[i])), value);
}

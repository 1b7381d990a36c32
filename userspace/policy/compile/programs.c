/* The automaton for the path of a program that something is granted to. */
#include <string.h>

#include "automaton/pattern.h"
#include "policy/compile/automata.h"

enum label {
    LABEL_TO,    /* the subject is the grant's bit */
    LABEL_UNDER, /* the same */
    LABEL_COMMAND_LINE,
    LABEL_NEXT_PASS, /* the subject is the index of that pass's start */
};

static uint32_t start_of_pass(uint32_t pass)
{
    return pass == 0 ? EF_START_PATH : EF_START_COUNT + pass;
}

/*
 * Returns the node at which a program's pattern starts. An automaton must remember whether it has
 * seen the text between two stars, so each such pattern doubles the states of its pass. They are
 * therefore dealt out to the passes in turn. All other patterns go into the first, and so do
 * command lines, whose stars end with their argument.
 */
static uint32_t root_of(struct ef_nfa *nfa, struct ef_interner *starred, const char *pattern)
{
    uint32_t pass = *pattern != EF_ARGUMENT_MARK && ef_pattern_count_stars(pattern) > 1
                        ? ef_interner_add(starred, pattern, strlen(pattern)) % EF_PASSES_MAX
                        : 0;
    uint32_t start = start_of_pass(pass);

    if (!nfa->start[start]) {
        nfa->start[start] = ef_nfa_add(nfa, (struct ef_node){0});
        ef_nfa_add_pattern(nfa, nfa->start[start_of_pass(pass - 1)], "*",
                           (struct ef_label){.kind = LABEL_NEXT_PASS, .subject = start});
    }
    return nfa->start[start];
}

static void decide(const void *context, const struct ef_label *labels, size_t count,
                   union ef_verdict *verdict)
{
    uint64_t of_command_line = 0;

    (void)context;
    for (const struct ef_label *label = labels; label < labels + count; label++) {
        if (label->kind == LABEL_TO)
            verdict->program.to |= ef_bit((uint8_t)label->subject);
        else if (label->kind == LABEL_UNDER)
            verdict->program.under |= ef_bit((uint8_t)label->subject);
        else if (label->kind == LABEL_COMMAND_LINE)
            of_command_line |= ef_bit((uint8_t)label->subject);
        else
            verdict->program.next_pass = (uint16_t)label->subject;
    }
    /* A pattern for a path that starts with a star may match too, and is not meant. */
    if (of_command_line)
        verdict->program = (struct ef_program_verdict){
            .under = of_command_line, .no_rule = EF_NO_RULE, .is_command_line = true};
}

static void add_rule(struct ef_nfa *nfa, uint32_t root, const struct ef_rule *rule, uint8_t bit)
{
    const char *pattern = rule->program.pattern;
    struct ef_label label = {.kind = rule->keyword == EF_KEYWORD_GRANT_TO ? LABEL_TO : LABEL_UNDER,
                             .subject = bit};

    if (*pattern != EF_ARGUMENT_MARK) {
        ef_nfa_add_pattern(nfa, root, pattern, label);
        return;
    }

    uint32_t start = ef_nfa_extend(nfa, root, pattern, 1);

    nfa->nodes[start].barrier = EF_ARGUMENT_MARK;
    /* Its last star must not take further arguments. */
    label.kind = LABEL_COMMAND_LINE;
    ef_nfa_add_pattern(nfa, ef_nfa_extend(nfa, start, pattern + 1, strlen(pattern + 1)), "", label);
}

void ef_programs_make(struct ef_nfa *nfa, const struct ef_compilation *compilation)
{
    EF_AUTO(ef_interner_clear) struct ef_interner starred = {0};
    const struct ef_policy *policy = compilation->policy;

    nfa->decide = decide;
    nfa->initial.program.no_rule = EF_NO_RULE;
    nfa->start[EF_START_PATH] = ef_nfa_add(nfa, (struct ef_node){0});
    for (uint32_t index = 0; index < policy->rule_count; index++) {
        const struct ef_rule *rule = &policy->rules[index];

        if (rule->keyword != EF_KEYWORD_GRANT_TO && rule->keyword != EF_KEYWORD_GRANT_UNDER)
            continue;
        nfa->owner = index + 1;
        add_rule(nfa, root_of(nfa, &starred, rule->program.pattern), rule,
                 ef_rule_bit(policy, rule));
    }
}

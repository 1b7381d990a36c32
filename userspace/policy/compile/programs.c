/* Turns rules into patterns over the path of a program. */
#include <string.h>

#include "automaton/pattern.h"
#include "policy/compile/compiler.h"
#include "policy/names.h"

static uint32_t start_of_pass(uint32_t pass)
{
    return pass == 0 ? EF_START_PATH : EF_START_COUNT + pass - 1;
}

/* Adds a pass over the path, and makes every verdict of the one before lead on to it. */
static void add_pass(struct ef_compiler *compiler)
{
    struct ef_nfa *nfa = &compiler->nfa;
    uint32_t previous = start_of_pass(nfa->later_passes);
    uint32_t start = start_of_pass(++nfa->later_passes);

    nfa->start[start] = ef_nfa_add(nfa, (struct ef_node){0});
    ef_nfa_link(
        nfa, nfa->start[previous],
        ef_compiler_ending(compiler, (struct ef_label){EF_LABEL_NEXT_PASS, 0, start}, true));
}

/*
 * Returns the node at which a program's pattern starts. An automaton must remember whether it has
 * seen the text between two stars, so each such pattern doubles the states of its pass. They are
 * therefore dealt out to the passes in turn. All other patterns go into the first.
 */
static uint32_t root_of_program(struct ef_compiler *compiler, const char *pattern)
{
    uint32_t pass = 0;

    if (ef_pattern_count_stars(pattern) > 1)
        pass =
            ef_interner_add(&compiler->starred_programs, pattern, strlen(pattern)) % EF_PASSES_MAX;
    if (pass > compiler->nfa.later_passes)
        add_pass(compiler);
    return compiler->nfa.start[start_of_pass(pass)];
}

static void add_program(struct ef_compiler *compiler, const struct ef_rule *rule)
{
    struct ef_label program = {
        .kind = rule->keyword == EF_KEYWORD_GRANT_TO ? EF_LABEL_TO : EF_LABEL_UNDER,
        .subject = ef_bit_find(&compiler->policy->grants, rule->name),
    };

    ef_compiler_add_last_part(compiler, root_of_program(compiler, rule->value), rule->value,
                              program);
}

static void mark_all(struct ef_compiler *compiler, enum ef_start start, enum ef_label_kind kind)
{
    ef_nfa_link(&compiler->nfa, compiler->nfa.start[start],
                ef_compiler_ending(compiler, (struct ef_label){.kind = kind}, true));
}

/* An empty value loads nothing. */
static void add_loaders(struct ef_compiler *compiler, enum ef_start start, const char *patterns)
{
    struct ef_nfa *nfa = &compiler->nfa;

    nfa->nodes[nfa->start[start]].barrier = '=';
    for (size_t length; (length = strcspn(patterns, " ")) > 0;
         patterns += length + (patterns[length] == ' ')) {
        uint32_t value =
            ef_nfa_extend(nfa, ef_nfa_extend(nfa, nfa->start[start], patterns, length), "=", 1);

        nfa->nodes[value].barrier = '\0';
        ef_compiler_add_last_part(compiler, value, "?*",
                                  (struct ef_label){.kind = EF_LABEL_LOADS_CODE});
    }
}

static void add_client(struct ef_compiler *compiler, const struct ef_rule *rule)
{
    uint32_t start = compiler->nfa.start[EF_START_LEND_CLIENT];
    uint8_t bit = ef_rule_bit(compiler->policy, rule);

    compiler->lent |= ef_bit(bit);
    if (rule->keyword == EF_KEYWORD_INTERPRETER_PATH)
        ef_compiler_add_last_part(compiler, start, rule->name,
                                  (struct ef_label){.kind = EF_LABEL_INTERPRETER_PATH});
    else if (rule->keyword == EF_KEYWORD_FOUND)
        ef_compiler_add_last_part(compiler, start, rule->value,
                                  (struct ef_label){EF_LABEL_TO, 0, bit});
}

void ef_compiler_add_programs(struct ef_compiler *compiler)
{
    struct ef_nfa *nfa = &compiler->nfa;

    for (uint32_t index = 0; index < compiler->policy->rule_count; index++) {
        const struct ef_rule *rule = &compiler->policy->rules[index];

        nfa->owner = index + 1;
        if (ef_keyword_is_grant(rule->keyword) && rule->value)
            add_program(compiler, rule);
        else if (rule->keyword == EF_KEYWORD_LEND || !ef_keyword_is_written(rule->keyword))
            add_client(compiler, rule);
    }
    nfa->owner = 0;
    if (!compiler->lent)
        return;
    mark_all(compiler, EF_START_LEND_CLIENT, EF_LABEL_LEND_CLIENT);
    mark_all(compiler, EF_START_LOADER, EF_LABEL_SCREENED);
    ef_nfa_link(nfa, nfa->start[EF_START_INTERPRETER], nfa->start[EF_START_LOADER]);
    add_loaders(compiler, EF_START_LOADER, ef_loader_names);
    add_loaders(compiler, EF_START_INTERPRETER, ef_interpreter_names);
}

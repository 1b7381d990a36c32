/* Finds a stand-in anywhere in an entry's value. Such an entry passes, whatever refused it. */
#include <string.h>

#include "policy/compile/automata.h"

static uint32_t add_step(struct ef_nfa *nfa, uint32_t from, size_t choices)
{
    uint32_t to = ef_nfa_add(nfa, (struct ef_node){0});

    for (size_t i = 0; i < choices; i++)
        ef_nfa_move(nfa, from, EF_STAND_IN_ALPHABET[i], to);
    return to;
}

static void add_digest(struct ef_nfa *nfa, uint32_t node, size_t length)
{
    for (size_t i = 0; i < length; i++)
        node = add_step(nfa, node, i == 0 ? EF_STAND_IN_DIGITS : strlen(EF_STAND_IN_ALPHABET));
    ef_nfa_add_pattern(nfa, node, "*", (struct ef_label){.rank = 1});
}

static void decide(const void *context, const struct ef_label *labels, size_t count,
                   union ef_verdict *verdict)
{
    (void)context;
    (void)labels;
    verdict->entry.reason = count > 0 ? EF_REASON_NONE : EF_REASON_AS_BEFORE;
}

void ef_stand_ins_make(struct ef_nfa *nfa, const struct ef_compilation *compilation)
{
    uint32_t name = ef_nfa_add(nfa, (struct ef_node){.barrier = '=', .loops = true});
    uint32_t value = ef_nfa_add(nfa, (struct ef_node){.rank = 2, .loops = true});
    uint32_t word = ef_nfa_extend(nfa, value, EF_STAND_IN_WORD, strlen(EF_STAND_IN_WORD));

    (void)compilation;
    nfa->decide = decide;
    nfa->initial.entry =
        (struct ef_entry_verdict){.rule = EF_NO_RULE, .grant = EF_NO_BIT, .required = EF_NO_BIT};
    nfa->start[EF_NFA_START_STAND_IN] = name;
    ef_nfa_move(nfa, name, '=', value);
    add_digest(nfa, word, EF_STAND_IN_LENGTH_MIN);
    add_digest(nfa, ef_nfa_extend(nfa, word, ".", 1), EF_STAND_IN_FAILING_LENGTH);
}

#include "bindings/cgroup_patterns.h"

#include <string.h>

#include "automaton/dfa.h"
#include "base/escape.h"

static void decide(const void *context, const struct ef_label *labels, size_t count,
                   union ef_verdict *verdict)
{
    (void)context;
    for (size_t i = 0; i < count; i++) {
        if (verdict->binding == 0 || labels[i].subject < verdict->binding)
            verdict->binding = labels[i].subject;
    }
}

static void add_pattern(struct ef_nfa *nfa, const char *pattern, uint32_t number)
{
    uint32_t node = nfa->start[EF_START_PATH];

    nfa->owner = number;
    for (; *pattern; pattern++)
        node = *pattern == '\\' ? ef_nfa_extend(nfa, node, "\\\\", 2)
                                : ef_nfa_extend(nfa, node, pattern, 1);
    ef_nfa_add_pattern(nfa, node, "", (struct ef_label){.subject = number});
}

int ef_cgroup_patterns_compile(const struct ef_strings *patterns, struct ef_tables **tables,
                               struct ef_error *error)
{
    EF_AUTO(ef_nfa_clear) struct ef_nfa nfa = {.decide = decide};
    EF_AUTO(ef_dfa_clear) struct ef_dfa dfa = {0};

    nfa.start[EF_START_PATH] = ef_nfa_add(&nfa, (struct ef_node){.barrier = '/'});
    for (size_t i = 0; i < patterns->count; i++)
        add_pattern(&nfa, patterns->items[i], (uint32_t)i + 1);
    if (ef_dfa_build(&nfa, &dfa) == 0 && ef_dfas_pack(&dfa, 1, tables) == 0)
        return 0;

    uint32_t culprit = ef_dfa_find_culprit(&dfa);
    EF_FREE char *shown = ef_escape_text(patterns->items[culprit ? culprit - 1 : 0]);

    return ef_fail(error, -E2BIG,
                   "the cgroup patterns are too complex to compile, most of all '%.200s'; use "
                   "fewer wildcards or fewer patterns",
                   shown);
}

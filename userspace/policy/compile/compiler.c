#include "policy/compile/compiler.h"

#include <stdlib.h>
#include <string.h>

#include "automaton/pattern.h"

static uint32_t *find_firsts_of_lines(const struct ef_policy *policy)
{
    EF_AUTO(ef_interner_clear) struct ef_interner files = {0};
    EF_AUTO(ef_interner_clear) struct ef_interner lines = {0};
    EF_FREE uint32_t *by_line = ef_alloc(policy->rule_count, sizeof(*by_line));
    uint32_t *firsts = ef_alloc(policy->rule_count, sizeof(*firsts));

    for (uint32_t index = 0; index < policy->rule_count; index++) {
        const struct ef_rule *rule = &policy->rules[index];
        const uint32_t key[] = {ef_interner_add(&files, rule->file, strlen(rule->file)), rule->line,
                                rule->keyword, ef_rule_rank(rule)};
        uint32_t known = lines.count;
        uint32_t line = ef_interner_add(&lines, key, sizeof(key));

        if (line == known)
            by_line[line] = index;
        firsts[index] = by_line[line];
    }
    return firsts;
}

void ef_compiler_open(struct ef_compiler *compiler, const struct ef_policy *policy,
                      ef_decide *decide)
{
    *compiler = (struct ef_compiler){.policy = policy,
                                     .nfa = {.decide = decide, .context = compiler},
                                     .first_of_line = find_firsts_of_lines(policy)};
    for (size_t start = 0; start < EF_START_COUNT; start++)
        compiler->nfa.start[start] = ef_nfa_add(&compiler->nfa, (struct ef_node){0});
}

void ef_compiler_clear(struct ef_compiler *compiler)
{
    ef_nfa_clear(&compiler->nfa);
    ef_interner_clear(&compiler->labels);
    ef_interner_clear(&compiler->tail_keys);
    ef_interner_clear(&compiler->starred_programs);
    free(compiler->endings);
    free(compiler->tails);
    free(compiler->first_of_line);
}

static enum ef_role role_of(enum ef_label_kind kind)
{
    if (kind == EF_LABEL_SUSPECT)
        return EF_ROLE_SUSPECT;
    return kind == EF_LABEL_HARMLESS ? EF_ROLE_EXCEPTION : EF_ROLE_PLAIN;
}

uint32_t ef_compiler_ending(struct ef_compiler *compiler, struct ef_label label, bool open)
{
    size_t known = compiler->labels.count;
    uint32_t number = ef_interner_add(&compiler->labels, &label, sizeof(label));

    if (number == known)
        compiler->endings = ef_grow(compiler->endings, known, sizeof(*compiler->endings));

    uint32_t *node = open ? &compiler->endings[number].open : &compiler->endings[number].closed;

    if (!*node)
        *node = ef_nfa_add(&compiler->nfa, (struct ef_node){
                                               .label = number + 1,
                                               .owner = label.rank ? 0 : compiler->nfa.owner,
                                               .rank = (uint8_t)label.rank,
                                               .loops = open,
                                               .role = (uint8_t)role_of(label.kind),
                                               .certain = open && label.kind != EF_LABEL_SECRET &&
                                                          label.kind != EF_LABEL_EXCEPTED,
                                           });
    return *node;
}

void ef_compiler_add_last_part(struct ef_compiler *compiler, uint32_t from, const char *pattern,
                               struct ef_label label)
{
    size_t stem = ef_pattern_stem_length(pattern);
    uint32_t end = ef_nfa_extend(&compiler->nfa, from, pattern, stem);

    ef_nfa_link(&compiler->nfa, end, ef_compiler_ending(compiler, label, pattern[stem] != '\0'));
}

/*
 * Turns rules into patterns over a whole entry, NAME=VALUE, with one trie for each rank.
 *
 * The automaton stays small because it remembers as little as it can. Only a rule that objects is
 * known by its index; all passing rules of a rank end in the same nodes. What must be known beside
 * the deciding rule (is the entry well formed, required, pinned?) is matched by patterns of no
 * rank, which nothing prunes.
 */
#include <string.h>

#include "automaton/pattern.h"
#include "policy/compile/compiler.h"

static enum ef_role role_of(enum ef_keyword keyword)
{
    if (keyword == EF_KEYWORD_SUSPECT)
        return EF_ROLE_SUSPECT;
    return keyword == EF_KEYWORD_HARMLESS ? EF_ROLE_EXCEPTION : EF_ROLE_PLAIN;
}

/*
 * `local`, `suspect` and `harmless` have tries of their own. All other rules share that of `allow`.
 */
static uint32_t root_of(struct ef_compiler *compiler, uint32_t rank, enum ef_keyword keyword)
{
    struct ef_nfa *nfa = &compiler->nfa;
    bool local = keyword == EF_KEYWORD_LOCAL;
    bool folds = ef_keyword_folds(keyword);
    uint32_t *root = &compiler->roots[rank][local || folds ? keyword : EF_KEYWORD_ALLOW];

    if (!*root) {
        *root = ef_nfa_add(nfa, (struct ef_node){.rank = (uint8_t)rank,
                                                 .barrier = '=',
                                                 .folds = folds,
                                                 .role = (uint8_t)role_of(keyword)});
        ef_nfa_link(nfa, nfa->start[local ? EF_START_INSIDER : EF_START_OUTSIDER], *root);
    }
    return *root;
}

/* Steps over the `=` after a name. From there on, wildcards take any byte. */
static uint32_t enter_value(struct ef_compiler *compiler, uint32_t name_end)
{
    uint32_t value = ef_nfa_extend(&compiler->nfa, name_end, "=", 1);

    compiler->nfa.nodes[value].barrier = '\0';
    compiler->nfa.nodes[value].folds = false;
    return value;
}

/*
 * Ends a rule at its value. Where that would pass whatever the value, the `secret` rules have a
 * say.
 */
static void add_value(struct ef_compiler *compiler, uint32_t name_end, const char *pattern,
                      struct ef_label label)
{
    uint32_t value = enter_value(compiler, name_end);

    ef_compiler_add_last_part(compiler, value, pattern, label);
    if (label.kind == EF_LABEL_PASSES && compiler->secrets[label.rank])
        ef_nfa_link(&compiler->nfa, value, compiler->secrets[label.rank]);
}

static void add_exact(struct ef_compiler *compiler, const char *name, const char *value_pattern,
                      struct ef_label label)
{
    EF_FREE char *pattern = ef_pattern_quote(name);
    uint32_t root = root_of(compiler, label.rank, EF_KEYWORD_ALLOW);
    uint32_t name_end = ef_nfa_extend(&compiler->nfa, root, pattern, strlen(pattern));

    add_value(compiler, name_end, value_pattern, label);
}

static const char *value_of(const struct ef_rule *rule)
{
    return rule->value ? rule->value : "*";
}

/*
 * A tail is the star that ends a name, with the rank and the values that follow it. Returns a
 * number that is the same for equal tails.
 */
static uint32_t tail_key(struct ef_compiler *compiler, const struct ef_rule *rules, size_t count)
{
    size_t size = 2;

    for (size_t i = 0; i < count; i++)
        size += strlen(value_of(&rules[i])) + 1;

    EF_FREE char *key = ef_alloc(size, 1);
    char *out = key;
    size_t known = compiler->tail_keys.count;

    *out++ = (char)ef_rule_rank(rules);
    *out++ = (char)role_of(rules->keyword);
    for (size_t i = 0; i < count; i++)
        out = stpcpy(out, value_of(&rules[i])) + 1;

    uint32_t number = ef_interner_add(&compiler->tail_keys, key, size);

    if (number == known)
        compiler->tails = ef_grow(compiler->tails, known, sizeof(*compiler->tails));
    return number;
}

/*
 * Adds the star that ends a name. Such a star stays alive up to the `=`, so each separate one would
 * double the states. Passing rules with equal tails therefore share one node. Denials cannot, as
 * the verdict names the rule, so theirs form a group. Returns 0 if an existing node was used, which
 * has the values already.
 */
static uint32_t add_tail(struct ef_compiler *compiler, uint32_t from, const struct ef_rule *rules,
                         size_t count)
{
    uint32_t key = tail_key(compiler, rules, count);
    uint32_t earlier = compiler->tails[key];
    struct ef_node tail = {
        .group = key + 1,
        .rank = (uint8_t)ef_rule_rank(rules),
        .barrier = '=',
        .loops = true,
        .role = (uint8_t)role_of(rules->keyword),
    };
    bool objects = rules->keyword == EF_KEYWORD_DENY || rules->keyword == EF_KEYWORD_SUSPECT;

    if (earlier && !objects) {
        ef_nfa_link(&compiler->nfa, from, earlier);
        return 0;
    }
    for (size_t i = 0; i < count; i++)
        tail.certain |= strcmp(value_of(&rules[i]), "*") == 0;
    if (!tail.certain || objects)
        tail.owner = compiler->nfa.owner;
    compiler->tails[key] = ef_nfa_add(&compiler->nfa, tail);
    ef_nfa_link(&compiler->nfa, from, compiler->tails[key]);
    return compiler->tails[key];
}

/* Adds rules that take patterns, and differ only in their values. */
static void add_patterns(struct ef_compiler *compiler, size_t first, size_t count)
{
    const struct ef_rule *rules = &compiler->policy->rules[first];
    uint32_t rank = ef_rule_rank(rules);
    uint32_t root = root_of(compiler, rank, rules->keyword);
    size_t stem = ef_pattern_stem_length(rules->name);
    uint32_t name_end = ef_nfa_extend(&compiler->nfa, root, rules->name, stem);

    if (rules->name[stem] != '\0')
        name_end = add_tail(compiler, name_end, rules, count);
    for (size_t i = 0; name_end && i < count; i++) {
        struct ef_label label = {EF_LABEL_PASSES, rank, 0};

        if (rules->keyword == EF_KEYWORD_DENY)
            label = (struct ef_label){EF_LABEL_OBJECTS, rank, (uint32_t)(first + i)};
        else if (rules->keyword == EF_KEYWORD_SUSPECT)
            label = (struct ef_label){EF_LABEL_SUSPECT, rank, compiler->first_of_line[first + i]};
        else if (rules->keyword == EF_KEYWORD_HARMLESS)
            label.kind = EF_LABEL_HARMLESS;
        compiler->nfa.owner = (uint32_t)(first + i + 1);
        add_value(compiler, name_end, value_of(&rules[i]), label);
    }
}

static void add_passing_name(struct ef_compiler *compiler, uint32_t index)
{
    const struct ef_rule *rule = &compiler->policy->rules[index];

    add_exact(compiler, rule->name, "*", (struct ef_label){EF_LABEL_PASSES, ef_rule_rank(rule), 0});
    if (rule->keyword == EF_KEYWORD_PIN) {
        EF_FREE char *value = ef_pattern_quote(rule->value);

        add_exact(compiler, rule->name, "*", (struct ef_label){EF_LABEL_PINNED, 0, index});
        add_exact(compiler, rule->name, value, (struct ef_label){.kind = EF_LABEL_PIN_MATCHES});
    } else if (rule->keyword == EF_KEYWORD_REQUIRE) {
        uint8_t bit = ef_bit_find(&compiler->policy->required, rule->name);

        add_exact(compiler, rule->name, "*", (struct ef_label){EF_LABEL_REQUIRED, 0, bit});
        add_exact(compiler, rule->name, "", (struct ef_label){.kind = EF_LABEL_EMPTY});
    }
}

static void add_starts(struct ef_compiler *compiler)
{
    struct ef_nfa *nfa = &compiler->nfa;

    ef_nfa_link(nfa, nfa->start[EF_START_INSIDER], nfa->start[EF_START_OUTSIDER]);

    uint32_t ignored =
        ef_compiler_ending(compiler, (struct ef_label){.kind = EF_LABEL_FILLER}, false);
    uint32_t filler = ef_nfa_add(nfa, (struct ef_node){0});
    uint32_t name = ef_nfa_add(nfa, (struct ef_node){.barrier = '=', .loops = true});

    ef_nfa_link(nfa, nfa->start[EF_START_OUTSIDER], ignored);
    ef_nfa_move(nfa, nfa->start[EF_START_OUTSIDER], EF_FILLER, ignored);
    ef_nfa_move(nfa, nfa->start[EF_START_OUTSIDER], EF_FILLER, filler);
    ef_nfa_move(nfa, filler, EF_FILLER, filler);
    ef_nfa_move(nfa, filler, '=', ignored);
    ef_nfa_move(nfa, root_of(compiler, 0, EF_KEYWORD_ALLOW), EF_TOKEN_ANY, name);
    ef_compiler_add_last_part(compiler, enter_value(compiler, name), "*",
                              (struct ef_label){.kind = EF_LABEL_WELL_FORMED});
}

static size_t count_same_name(const struct ef_policy *policy, size_t first)
{
    const struct ef_rule *rules = &policy->rules[first];
    size_t count = 1;

    while (first + count < policy->rule_count && rules[count].keyword == rules->keyword &&
           strcmp(rules[count].name, rules->name) == 0 && !rules[count].value == !rules->value)
        count++;
    return count;
}

static void add_rules(struct ef_compiler *compiler)
{
    const struct ef_policy *policy = compiler->policy;

    for (size_t index = 0; index < policy->rule_count;) {
        const struct ef_rule *rule = &policy->rules[index];
        enum ef_keyword keyword = rule->keyword;
        size_t count = ef_keyword_takes_patterns(keyword) ? count_same_name(policy, index) : 1;

        compiler->nfa.owner = (uint32_t)index + 1;
        if (ef_keyword_takes_patterns(keyword))
            add_patterns(compiler, index, count);
        else if (ef_rule_is_of_name(rule) && ef_keyword_entitles(keyword))
            add_exact(compiler, rule->name, "*",
                      (struct ef_label){EF_LABEL_OBJECTS, EF_RANK_GRANT, (uint32_t)index});
        else if (ef_rule_is_of_name(rule))
            add_passing_name(compiler, (uint32_t)index);
        index += count;
    }
}

void ef_compiler_add_entries(struct ef_compiler *compiler)
{
    add_starts(compiler);
    ef_compiler_add_secrets(compiler);
    add_rules(compiler);
}

/*
 * Turns rules into patterns over a whole entry, NAME=VALUE, with one trie for each rank.
 *
 * The automaton stays small because it remembers as little as it can. Only a rule that objects is
 * known by its index; all passing rules of a rank end in the same nodes. What must be known beside
 * the deciding rule (is the entry well formed, required, pinned?) is matched by patterns of no
 * rank, which nothing prunes.
 */
#include <stdlib.h>
#include <string.h>

#include "automaton/pattern.h"
#include "automaton/walk.h"
#include "policy/compile/automata.h"

enum label {
    LABEL_WELL_FORMED,
    LABEL_FILLER,
    LABEL_TO_TOOLS, /* an insider's empty entry: see ef_tables_start_of_tools */
    LABEL_PASSES,   /* a rule of the label's rank passes the entry */
    LABEL_OBJECTS,  /* the subject is the rule */
    LABEL_HARMLESS,
    LABEL_PINNED,      /* the subject is the rule */
    LABEL_PIN_MATCHES, /* needs no subject, since a name has one pin */
    LABEL_REQUIRED,    /* the subject is the name's bit */
    LABEL_EMPTY,
    LABEL_COUNT,
};

struct compiler {
    const struct ef_policy *policy;
    const uint32_t *first_of_line;
    struct ef_nfa *nfa;
    bool is_for_tools;
    const struct ef_rule *denials;
    size_t denial_count;
    uint32_t outsider; /* the two starts. Tools have only the second */
    uint32_t insider;
    struct ef_interner tail_keys;
    uint32_t *tails;                                 /* of each key */
    uint32_t roots[EF_RANK_COUNT][EF_KEYWORD_COUNT]; /* by the keyword that root_of gives */
};

static enum ef_role role_of(enum ef_keyword keyword)
{
    if (keyword == EF_KEYWORD_SUSPECT)
        return EF_ROLE_SUSPECT;
    return keyword == EF_KEYWORD_HARMLESS ? EF_ROLE_EXCEPTION : EF_ROLE_PLAIN;
}

/*
 * `local`, `suspect` and `harmless` have tries of their own. All other rules share that of `allow`.
 */
static uint32_t root_of(struct compiler *compiler, uint32_t rank, enum ef_keyword keyword)
{
    struct ef_nfa *nfa = compiler->nfa;
    bool local = keyword == EF_KEYWORD_LOCAL;
    bool folds = ef_keyword_folds(keyword);
    uint32_t *root = &compiler->roots[rank][local || folds ? keyword : EF_KEYWORD_ALLOW];

    if (!*root) {
        *root = ef_nfa_add(nfa, (struct ef_node){.rank = (uint8_t)rank,
                                                 .barrier = '=',
                                                 .folds = folds,
                                                 .role = (uint8_t)role_of(keyword)});
        ef_nfa_link(nfa, local ? compiler->insider : compiler->outsider, *root);
    }
    return *root;
}

/* Steps over the `=` after a name. From there on, wildcards take any byte. */
static uint32_t enter_value(struct compiler *compiler, uint32_t name_end)
{
    uint32_t value = ef_nfa_extend(compiler->nfa, name_end, "=", 1);

    compiler->nfa->nodes[value].barrier = '\0';
    compiler->nfa->nodes[value].folds = false;
    return value;
}

static void add_value(struct compiler *compiler, uint32_t name_end, const char *pattern,
                      struct ef_label label)
{
    ef_nfa_add_pattern(compiler->nfa, enter_value(compiler, name_end), pattern, label);
}

static void add_exact(struct compiler *compiler, const char *name, const char *value_pattern,
                      struct ef_label label)
{
    EF_FREE char *pattern = ef_pattern_quote(name);
    uint32_t root = root_of(compiler, label.rank, EF_KEYWORD_ALLOW);
    uint32_t name_end = ef_nfa_extend(compiler->nfa, root, pattern, strlen(pattern));

    add_value(compiler, name_end, value_pattern, label);
}

static const char *value_of(const struct ef_rule *rule)
{
    return rule->variable.value ? rule->variable.value : "*";
}

/*
 * A tail is the star that ends a name, with the rank and the values that follow it. Returns a
 * number that is the same for equal tails.
 */
static uint32_t tail_key(struct compiler *compiler, const struct ef_rule *rules, size_t count)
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
static uint32_t add_tail(struct compiler *compiler, uint32_t from, const struct ef_rule *rules,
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
        ef_nfa_link(compiler->nfa, from, earlier);
        return 0;
    }
    for (size_t i = 0; i < count; i++)
        tail.certain |= strcmp(value_of(&rules[i]), "*") == 0;
    if (!tail.certain || objects)
        tail.owner = compiler->nfa->owner;
    compiler->tails[key] = ef_nfa_add(compiler->nfa, tail);
    ef_nfa_link(compiler->nfa, from, compiler->tails[key]);
    return compiler->tails[key];
}

/* Adds rules that take patterns, and differ only in their values. */
static void add_patterns(struct compiler *compiler, size_t first, size_t count)
{
    const struct ef_rule *rules = &compiler->policy->rules[first];
    uint32_t rank = ef_rule_rank(rules);
    uint32_t root = root_of(compiler, rank, rules->keyword);
    size_t stem = ef_pattern_stem_length(rules->variable.name);
    uint32_t name_end = ef_nfa_extend(compiler->nfa, root, rules->variable.name, stem);

    if (rules->variable.name[stem] != '\0')
        name_end = add_tail(compiler, name_end, rules, count);
    for (size_t i = 0; name_end && i < count; i++) {
        struct ef_label label = {
            .kind = LABEL_PASSES, .rank = (uint8_t)rank, .role = (uint8_t)role_of(rules->keyword)};

        if (rules->keyword == EF_KEYWORD_HARMLESS) {
            label.kind = LABEL_HARMLESS;
        } else if (rules->keyword == EF_KEYWORD_DENY || rules->keyword == EF_KEYWORD_SUSPECT) {
            label.kind = LABEL_OBJECTS;
            label.subject = label.role ? compiler->first_of_line[first + i] : (uint32_t)(first + i);
        }
        compiler->nfa->owner = (uint32_t)(first + i + 1);
        add_value(compiler, name_end, value_of(&rules[i]), label);
    }
}

static void add_passing_name(struct compiler *compiler, uint32_t index)
{
    const struct ef_rule *rule = &compiler->policy->rules[index];

    add_exact(compiler, rule->variable.name, "*",
              (struct ef_label){.kind = LABEL_PASSES, .rank = (uint8_t)ef_rule_rank(rule)});
    if (rule->keyword == EF_KEYWORD_PIN) {
        EF_FREE char *value = ef_pattern_quote(rule->variable.value);

        add_exact(compiler, rule->variable.name, "*",
                  (struct ef_label){.kind = LABEL_PINNED, .subject = index});
        add_exact(compiler, rule->variable.name, value,
                  (struct ef_label){.kind = LABEL_PIN_MATCHES});
    } else if (rule->keyword == EF_KEYWORD_REQUIRE) {
        uint8_t bit = ef_bit_find(&compiler->policy->required, rule->variable.name);

        add_exact(compiler, rule->variable.name, "*",
                  (struct ef_label){.kind = LABEL_REQUIRED, .subject = bit});
        add_exact(compiler, rule->variable.name, "", (struct ef_label){.kind = LABEL_EMPTY});
    }
}

static void add_starts(struct compiler *compiler)
{
    struct ef_nfa *nfa = compiler->nfa;

    compiler->outsider = ef_nfa_add(nfa, (struct ef_node){0});
    compiler->insider = ef_nfa_add(nfa, (struct ef_node){0});
    ef_nfa_link(nfa, compiler->insider, compiler->outsider);
    if (compiler->is_for_tools) {
        nfa->start[EF_NFA_START_TOOLS] = compiler->insider;
    } else {
        nfa->start[EF_START_OUTSIDER] = compiler->outsider;
        nfa->start[EF_START_INSIDER] = compiler->insider;
        if (ef_policy_judges_values(compiler->policy))
            ef_nfa_add_pattern(nfa, compiler->insider, "",
                               (struct ef_label){.kind = LABEL_TO_TOOLS});
    }

    uint32_t ignored = ef_nfa_ending(nfa, (struct ef_label){.kind = LABEL_FILLER}, false);
    uint32_t filler = ef_nfa_add(nfa, (struct ef_node){0});
    uint32_t name = ef_nfa_add(nfa, (struct ef_node){.barrier = '=', .loops = true});

    ef_nfa_link(nfa, compiler->outsider, ignored);
    ef_nfa_move(nfa, compiler->outsider, EF_FILLER, ignored);
    ef_nfa_move(nfa, compiler->outsider, EF_FILLER, filler);
    ef_nfa_move(nfa, filler, EF_FILLER, filler);
    ef_nfa_move(nfa, filler, '=', ignored);
    ef_nfa_move(nfa, root_of(compiler, 0, EF_KEYWORD_ALLOW), EF_TOKEN_ANY, name);
    ef_nfa_add_pattern(nfa, enter_value(compiler, name), "*",
                       (struct ef_label){.kind = LABEL_WELL_FORMED});
}

static size_t count_same_name(const struct ef_policy *policy, size_t first)
{
    const struct ef_rule *rules = &policy->rules[first];
    size_t count = 1;

    while (first + count < policy->rule_count && rules[count].keyword == rules->keyword &&
           strcmp(rules[count].variable.name, rules->variable.name) == 0 &&
           !rules[count].variable.value == !rules->variable.value)
        count++;
    return count;
}

static bool is_written_denial(const struct ef_rule *rule)
{
    return rule->keyword == EF_KEYWORD_DENY && strcmp(rule->file, EF_WITHHELD_FILE) != 0;
}

/*
 * Any name passes for a tool, but for what the policy's author has ruled out. So a rule that lets a
 * name pass matters only if it outranks a `deny` or a `secret`.
 */
static bool holds_for_tools(const struct compiler *compiler, const struct ef_rule *rule)
{
    if (!rule->variable.name || ef_keyword_entitles(rule->keyword))
        return false;
    if (is_written_denial(rule) || rule->keyword == EF_KEYWORD_REQUIRE ||
        ef_rule_rank(rule) == EF_RANK_EXACT_VALUE)
        return true;
    for (size_t i = 0; ef_rule_rank(rule) == EF_RANK_EXACT && i < compiler->denial_count; i++) {
        if (!compiler->denials[i].variable.value &&
            ef_pattern_matches(compiler->denials[i].variable.name, rule->variable.name))
            return true;
    }
    return false;
}

static void add_rules(struct compiler *compiler)
{
    const struct ef_policy *policy = compiler->policy;

    for (size_t index = 0; index < policy->rule_count;) {
        const struct ef_rule *rule = &policy->rules[index];
        enum ef_keyword keyword = rule->keyword;
        size_t count = ef_keyword_takes_patterns(keyword) ? count_same_name(policy, index) : 1;

        compiler->nfa->owner = (uint32_t)index + 1;
        if (compiler->is_for_tools && !holds_for_tools(compiler, rule))
            count = 1;
        else if (ef_keyword_takes_patterns(keyword))
            add_patterns(compiler, index, count);
        else if (rule->variable.name && ef_keyword_entitles(keyword))
            add_exact(compiler, rule->variable.name, "*",
                      (struct ef_label){.kind = LABEL_OBJECTS,
                                        .subject = (uint32_t)index,
                                        .rank = EF_RANK_GRANT});
        else if (rule->variable.name)
            add_passing_name(compiler, (uint32_t)index);
        index += count;
    }
}

static void object(const struct ef_policy *policy, struct ef_label deciding,
                   struct ef_entry_verdict *verdict)
{
    const struct ef_rule *rule = &policy->rules[deciding.subject];

    verdict->rule = (uint16_t)deciding.subject;
    if (deciding.rank != EF_RANK_GRANT) {
        verdict->reason = rule->variable.value ? EF_REASON_VALUE : EF_REASON_DENIED;
        return;
    }
    verdict->reason = EF_REASON_NOT_GRANTED;
    verdict->grant = ef_rule_bit(policy, rule);
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct ef_rule *other = &policy->rules[i];

        if (other->keyword == EF_KEYWORD_LEND && other->variable.name &&
            strcmp(other->variable.name, rule->variable.name) == 0)
            verdict->clients |= ef_bit(ef_rule_bit(policy, other));
    }
}

static uint64_t find_plain_grants(const struct ef_policy *policy)
{
    uint64_t bits = 0;

    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        if (rule->keyword == EF_KEYWORD_GRANT && rule->variable.name)
            bits |= ef_bit(ef_rule_bit(policy, rule));
    }
    return bits;
}

/*
 * Anybody can make up a stand-in. A name that is denied exactly, or pinned, is often one whose
 * value does harm without being secret, as with LD_PRELOAD.
 */
static bool refuses_stand_in(const struct ef_policy *policy, struct ef_label deciding)
{
    return deciding.rank == EF_RANK_EXACT_DENY &&
           strcmp(policy->rules[deciding.subject].file, EF_WITHHELD_FILE) != 0;
}

/* The `secret` rules have a say where a rule passes a name whatever its value. */
static void decide(const struct ef_compilation *compilation, const struct ef_label *labels,
                   size_t count, enum ef_reason unlisted, union ef_verdict *any)
{
    const struct ef_policy *policy = compilation->policy;
    struct ef_entry_verdict *verdict = &any->entry;
    struct ef_label deciding = {.kind = LABEL_PASSES, .rank = EF_RANK_DEFAULT};
    const struct ef_label *found[LABEL_COUNT] = {NULL};
    uint16_t values = verdict->next_pass;

    verdict->next_pass = 0;
    for (const struct ef_label *label = labels; label < labels + count; label++) {
        found[label->kind] = label;
        if (label->rank && label->rank < deciding.rank)
            deciding = *label;
    }
    if (found[LABEL_FILLER]) {
        verdict->reason = EF_REASON_NONE;
        verdict->plain_grants = find_plain_grants(policy);
        verdict->next_pass = found[LABEL_TO_TOOLS] ? EF_NFA_START_TOOLS : 0;
        return;
    }
    if (!found[LABEL_WELL_FORMED])
        return;
    if (found[LABEL_PINNED] && !found[LABEL_PIN_MATCHES] && deciding.rank > EF_RANK_EXACT_DENY)
        deciding = (struct ef_label){.kind = LABEL_OBJECTS,
                                     .subject = found[LABEL_PINNED]->subject,
                                     .rank = EF_RANK_EXACT_DENY};
    if (found[LABEL_REQUIRED])
        verdict->required = (uint8_t)found[LABEL_REQUIRED]->subject;
    verdict->empty = found[LABEL_EMPTY] != NULL;
    if (deciding.kind == LABEL_OBJECTS)
        object(policy, deciding, verdict);
    else
        verdict->reason = (uint8_t)(deciding.rank == EF_RANK_DEFAULT ? unlisted : EF_REASON_NONE);
    if (verdict->reason == EF_REASON_NONE && deciding.rank != EF_RANK_EXACT_VALUE)
        verdict->next_pass = values;
    else if (verdict->reason != EF_REASON_NONE && !refuses_stand_in(policy, deciding))
        verdict->next_pass = compilation->after_refusal;
}

static void decide_by_name(const void *context, const struct ef_label *labels, size_t count,
                           union ef_verdict *verdict)
{
    decide(context, labels, count, EF_REASON_NOT_ALLOWED, verdict);
}

static void decide_for_tools(const void *context, const struct ef_label *labels, size_t count,
                             union ef_verdict *verdict)
{
    decide(context, labels, count, EF_REASON_NONE, verdict);
}

static void make(struct ef_nfa *nfa, const struct ef_compilation *compilation, bool is_for_tools)
{
    const struct ef_policy *policy = compilation->policy;
    struct compiler compiler = {.policy = policy,
                                .first_of_line = compilation->first_of_line,
                                .nfa = nfa,
                                .is_for_tools = is_for_tools};

    /* The rules are sorted by their keywords. */
    for (size_t i = 0; i < policy->rule_count; i++) {
        if (policy->rules[i].keyword == EF_KEYWORD_DENY && compiler.denial_count++ == 0)
            compiler.denials = &policy->rules[i];
    }
    nfa->decide = is_for_tools ? decide_for_tools : decide_by_name;
    nfa->initial.entry = (struct ef_entry_verdict){
        .rule = EF_NO_RULE,
        .reason = EF_REASON_MALFORMED,
        .grant = EF_NO_BIT,
        .required = EF_NO_BIT,
        .next_pass = ef_policy_has(compiler.policy, EF_KEYWORD_SECRET) ? EF_START_VALUE : 0,
    };
    add_starts(&compiler);
    add_rules(&compiler);
    ef_interner_clear(&compiler.tail_keys);
    free(compiler.tails);
}

void ef_variables_make(struct ef_nfa *nfa, const struct ef_compilation *compilation)
{
    make(nfa, compilation, false);
}

void ef_tools_make(struct ef_nfa *nfa, const struct ef_compilation *compilation)
{
    make(nfa, compilation, true);
}

static void lead_into_values(const struct ef_tables *tables, uint16_t *cell, uint16_t values)
{
    const union ef_verdict *verdict = ef_tables_verdict(tables, ef_tables_size(tables), *cell);

    if (verdict && verdict->entry.next_pass == tables->start[EF_START_VALUE] &&
        verdict->entry.reason == EF_REASON_NONE && verdict->entry.required == EF_NO_BIT)
        *cell = values;
}

/* It changes where the first `=` leads, if that is to a verdict which only asks for the value. */
void ef_variables_lead_into_values(struct ef_tables *tables)
{
    EF_FREE bool *is_of_name = ef_alloc(tables->states + tables->verdicts, sizeof(bool));
    uint8_t equals = tables->class_of['='];
    uint16_t values = (uint16_t)ef_tables_feed(tables, ef_tables_size(tables),
                                               tables->start[EF_START_VALUE], (const __u8 *)"=", 1);

    ef_tables_walk(tables, tables->start[EF_START_OUTSIDER], equals, is_of_name);
    ef_tables_walk(tables, tables->start[EF_START_INSIDER], equals, is_of_name);
    ef_tables_walk(tables, (uint32_t)ef_tables_start_of_tools(tables, ef_tables_size(tables)),
                   equals, is_of_name);
    for (uint32_t state = 0; state < tables->states; state++) {
        if (is_of_name[state] && state < ef_tables_dense_states(tables)) {
            lead_into_values(tables, &tables->cells[state * tables->classes + equals], values);
        } else if (is_of_name[state]) {
            struct ef_sparse_state *sparse = ef_tables_sparse(tables, state);

            for (size_t i = 0; i < EF_SPARSE_CLASSES; i++) {
                if (sparse->classes[i] == equals)
                    lead_into_values(tables, &sparse->targets[i], values);
            }
        }
    }
}

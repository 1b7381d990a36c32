/* The automata for `lend`: which program is a client, and which variables could subvert one. */
#include <string.h>

#include "policy/compile/automata.h"
#include "policy/names.h"

enum client_label {
    LABEL_CLIENT, /* the subject is its bit */
    LABEL_INTERPRETER_PATH,
};

static void decide_client(const void *context, const struct ef_label *labels, size_t count,
                          union ef_verdict *verdict)
{
    (void)context;
    for (const struct ef_label *label = labels; label < labels + count; label++) {
        if (label->kind == LABEL_CLIENT)
            verdict->client.borrowed |= ef_bit((uint8_t)label->subject);
        else
            verdict->client.is_interpreter_path = true;
    }
}

void ef_clients_make(struct ef_nfa *nfa, const struct ef_compilation *compilation)
{
    const struct ef_policy *policy = compilation->policy;
    uint32_t start = nfa->start[EF_START_LEND_CLIENT] = ef_nfa_add(nfa, (struct ef_node){0});

    nfa->decide = decide_client;
    nfa->initial.client.no_rule = EF_NO_RULE;
    for (uint32_t index = 0; index < policy->rule_count; index++) {
        const struct ef_rule *rule = &policy->rules[index];

        nfa->owner = index + 1;
        if (rule->keyword == EF_KEYWORD_LEND)
            nfa->initial.client.lent |= ef_bit(ef_rule_bit(policy, rule));
        else if (rule->keyword == EF_KEYWORD_INTERPRETER_PATH)
            ef_nfa_add_pattern(nfa, start, rule->program.pattern,
                               (struct ef_label){.kind = LABEL_INTERPRETER_PATH});
        else if (rule->keyword == EF_KEYWORD_FOUND)
            ef_nfa_add_pattern(
                nfa, start, rule->program.pattern,
                (struct ef_label){.kind = LABEL_CLIENT, .subject = ef_rule_bit(policy, rule)});
    }
}

static void decide_loader(const void *context, const struct ef_label *labels, size_t count,
                          union ef_verdict *verdict)
{
    (void)context;
    (void)labels;
    verdict->entry.reason = count > 0 ? EF_REASON_NOT_ALLOWED : EF_REASON_NONE;
}

/* An empty value loads nothing. */
static void add_loaders(struct ef_nfa *nfa, enum ef_start start, const char *patterns)
{
    nfa->start[start] = ef_nfa_add(nfa, (struct ef_node){.barrier = '='});
    for (size_t length; (length = strcspn(patterns, " ")) > 0;
         patterns += length + (patterns[length] == ' ')) {
        uint32_t value =
            ef_nfa_extend(nfa, ef_nfa_extend(nfa, nfa->start[start], patterns, length), "=", 1);

        nfa->nodes[value].barrier = '\0';
        ef_nfa_add_pattern(nfa, value, "?*", (struct ef_label){0});
    }
}

void ef_loaders_make(struct ef_nfa *nfa, const struct ef_compilation *compilation)
{
    bool lends = ef_policy_has(compilation->policy, EF_KEYWORD_LEND);

    nfa->decide = decide_loader;
    nfa->initial.entry =
        (struct ef_entry_verdict){.rule = EF_NO_RULE, .grant = EF_NO_BIT, .required = EF_NO_BIT};
    add_loaders(nfa, EF_START_LOADER, lends ? ef_loader_names : "");
    add_loaders(nfa, EF_START_INTERPRETER, lends ? ef_interpreter_names : "");
    ef_nfa_link(nfa, nfa->start[EF_START_INTERPRETER], nfa->start[EF_START_LOADER]);
}

/* Gives the verdict for a text that matched some labels. */
#include <string.h>

#include "policy/compile/compiler.h"

static void apply(const struct ef_policy *policy, struct ef_label deciding,
                  struct ef_entry_verdict *verdict)
{
    if (deciding.kind == EF_LABEL_PASSES) {
        verdict->reason = deciding.rank == EF_RANK_DEFAULT ? EF_REASON_NOT_ALLOWED : EF_REASON_NONE;
        return;
    }

    const struct ef_rule *rule = &policy->rules[deciding.subject];

    verdict->rule = (uint16_t)deciding.subject;
    verdict->reason =
        rule->value || rule->keyword == EF_KEYWORD_SECRET ? EF_REASON_VALUE : EF_REASON_DENIED;
    if (deciding.rank == EF_RANK_GRANT) {
        verdict->reason = EF_REASON_NOT_GRANTED;
        verdict->grant = ef_rule_bit(policy, rule);
        for (size_t i = 0; i < policy->rule_count; i++) {
            const struct ef_rule *other = &policy->rules[i];

            if (other->keyword == EF_KEYWORD_LEND && strcmp(other->name, rule->name) == 0)
                verdict->clients |= ef_bit(ef_rule_bit(policy, other));
        }
    }
}

static uint64_t find_plain_grants(const struct ef_policy *policy)
{
    uint64_t bits = 0;

    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        if (rule->keyword == EF_KEYWORD_GRANT && ef_rule_is_of_name(rule))
            bits |= ef_bit(ef_rule_bit(policy, rule));
    }
    return bits;
}

static void note_program_label(const struct ef_label *label, struct ef_program_verdict *verdict)
{
    if (label->kind == EF_LABEL_TO)
        verdict->to |= ef_bit((uint8_t)label->subject);
    else if (label->kind == EF_LABEL_UNDER)
        verdict->under |= ef_bit((uint8_t)label->subject);
    else if (label->kind == EF_LABEL_NEXT_PASS)
        verdict->next_pass = (uint16_t)label->subject;
}

static bool is_excepted(const struct ef_compiler *compiler, const uint32_t *labels, size_t count,
                        const struct ef_label *secret)
{
    for (size_t i = 0; i < count; i++) {
        const struct ef_label *label = ef_interner_get(&compiler->labels, labels[i] - 1, NULL);

        if (label->kind == EF_LABEL_EXCEPTED && label->subject == secret->subject)
            return true;
    }
    return false;
}

/*
 * A program's path never matches EF_LABEL_WELL_FORMED, so its verdict keeps the initial reason,
 * malformed, which nobody reads.
 */
void ef_compiler_decide(const void *context, const uint32_t *labels, size_t count,
                        union ef_verdict *any)
{
    struct ef_entry_verdict *verdict = &any->entry;
    const struct ef_compiler *compiler = context;
    struct ef_label deciding = {EF_LABEL_PASSES, EF_RANK_DEFAULT, 0};
    const struct ef_label *found[EF_LABEL_KIND_COUNT] = {NULL};

    verdict->rule = EF_NO_RULE;
    verdict->reason = EF_REASON_MALFORMED;
    verdict->grant = verdict->required = EF_NO_BIT;
    for (size_t i = 0; i < count; i++) {
        const struct ef_label *label = ef_interner_get(&compiler->labels, labels[i] - 1, NULL);

        found[label->kind] = label;
        if (label->kind == EF_LABEL_EXCEPTED ||
            (label->kind == EF_LABEL_SECRET && is_excepted(compiler, labels, count, label)))
            continue;
        if (!label->rank)
            note_program_label(label, &any->program);
        else if (label->rank < deciding.rank)
            deciding = *label;
    }
    if (found[EF_LABEL_PATH]) {
        ef_compiler_decide_path(compiler, labels, count, &any->path);
        return;
    }
    if (found[EF_LABEL_LEND_CLIENT]) {
        any->client.lent = compiler->lent;
        any->client.is_interpreter_path = found[EF_LABEL_INTERPRETER_PATH] != NULL;
        return;
    }
    if (found[EF_LABEL_SCREENED]) {
        verdict->reason = found[EF_LABEL_LOADS_CODE] ? EF_REASON_NOT_ALLOWED : EF_REASON_NONE;
        return;
    }
    if (found[EF_LABEL_FILLER]) {
        verdict->reason = EF_REASON_NONE;
        verdict->plain_grants = find_plain_grants(compiler->policy);
        return;
    }
    if (found[EF_LABEL_PINNED] && !found[EF_LABEL_PIN_MATCHES] &&
        deciding.rank > EF_RANK_EXACT_DENY)
        deciding = (struct ef_label){EF_LABEL_OBJECTS, EF_RANK_EXACT_DENY,
                                     found[EF_LABEL_PINNED]->subject};
    if (found[EF_LABEL_REQUIRED])
        verdict->required = (uint8_t)found[EF_LABEL_REQUIRED]->subject;
    verdict->empty = found[EF_LABEL_EMPTY] != NULL;
    if (found[EF_LABEL_WELL_FORMED])
        apply(compiler->policy, deciding, verdict);
}

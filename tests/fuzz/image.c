/*
 * Any bytes as an image: what the validator accepts is safe to match with, explain and recompile.
 */
#include "fuzz.h"
#include "policy/compile/compile.h"
#include "policy/match.h"
#include "policy/syntax/format.h"

static void match(const struct ef_image *image, enum ef_start start, const char *text)
{
    const struct ef_policy *policy = &image->policy;
    const struct ef_entry_verdict verdict = ef_tables_match(image->tables, start, text);
    const struct ef_rule *rule = ef_policy_explain(policy, &verdict, text, true);
    EF_FREE char *line = rule ? ef_rule_format(rule, true) : ef_strdup("");
    struct ef_tally tally = {0};

    assert_inert(line);
    assert(ef_tally_add(&tally, &verdict, UINT64_MAX, false) <= EF_REASON_NOT_ALLOWED);
    assert(verdict.grant == EF_NO_BIT || verdict.grant < policy->grants.count);
    assert(verdict.required == EF_NO_BIT || verdict.required < policy->required.count);
}

static void match_own_rules(const struct ef_image *image)
{
    for (size_t i = 0; i < image->policy.rule_count; i++) {
        const struct ef_rule_words words = ef_rule_words(&image->policy.rules[i]);
        EF_FREE char *entry = ef_format("%s=%s", words.subject, words.detail ? words.detail : "");

        match(image, EF_START_OUTSIDER, entry);
        match(image, EF_START_INSIDER, entry);
        ef_tables_match_program(image->tables, strchr(entry, '=') + 1);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    EF_FREE char *bytes = copy_with_checksums(data, size);
    EF_FREE struct ef_tables *recompiled = NULL;
    const struct ef_policy previous = {.grants = {.items = (char *[]){"OLD", "G"}, .count = 2}};
    struct ef_error error;
    size_t culprit;

    if (ef_image_decode(bytes, size, &image, &error) < 0)
        return 0;
    match_own_rules(&image);
    if (ef_image_inherit(&image, &previous, &error) == 0)
        assert(!ef_tables_find_fault(image.tables, ef_tables_size(image.tables), &image.policy));
    if (ef_policy_compile(&image.policy, &(struct ef_mounts){0}, &recompiled, &culprit) == 0)
        assert(!ef_tables_find_fault(recompiled, ef_tables_size(recompiled), &image.policy));
    return 0;
}

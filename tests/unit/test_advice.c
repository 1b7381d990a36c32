#include <string.h>

#include "advice/generalise.h"
#include "advice/remedy.h"
#include "automaton/pattern.h"
#include "base/strings.h"
#include "policy/match.h"
#include "policy_support.h"

static void hashes_and_numbers_are_generalised(void **state)
{
    static const struct {
        const char *name;
        const char *pattern;
        bool certain;
    } cases[] = {
        {"GITHEAD_9fceb02d0ae598e95dc970b74767f19372d61af8", "GITHEAD_*", true},
        {"LOCK_41273_FD", "LOCK_*_FD", true},
        {"WORKER_1", "WORKER_*", false},
        {"ARG12", "ARG*", false},
        {"job.7.shard-3", "job.*.shard-*", false},
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(cases); i++) {
        bool certain = false;
        EF_FREE char *pattern = ef_name_generalise(cases[i].name, &certain);

        assert_non_null(pattern);
        assert_string_equal(pattern, cases[i].pattern);
        assert_int_equal(certain, cases[i].certain);
    }
}

static void nothing_is_generalised_that_would_widen_to_a_danger(void **state)
{
    static const char *const names[] = {
        "PLAIN",   "LOG4J", "A_DEFACED", "MY_TOKEN_1", "GIT_CONFIG_KEY_0", "GITHUB_1", "NODE_1234",
        "PYTHON3", "PERL5", "BASH_1",    "JAVA_17",    "RUSTC_1",          "1234",     "_abcdef012",
        "A_1",     "AB*_1", "ABC D_1",   "",           "CARGO_TARGET_A1",  "LUA_5",
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(names); i++) {
        EF_FREE char *pattern = ef_name_generalise(names[i], &(bool){false});

        if (pattern)
            fail_msg("%s became %s", names[i], pattern);
    }
}

static void two_patterns_overlap_only_if_some_text_matches_both(void **state)
{
    static const char *const overlapping[][2] = {
        {"A*", "*B"}, {"AB", "A?"}, {"A*C", "AB*"}, {"*", ""}, {"C_T_A*", "C_T_*_RUNNER"},
        {"\\*", "?"},
    };
    static const char *const apart[][2] = {
        {"A*", "B*"}, {"*A", "*B"}, {"A", "A?"},     {"?", ""},
        {"A*B", "A"}, {"\\*", "A"}, {"*A*B*", "BA"},
    };

    (void)state;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < EF_COUNT(overlapping); i++)
            assert_true(ef_pattern_overlaps(overlapping[i][side], overlapping[i][!side]));
        for (size_t i = 0; i < EF_COUNT(apart); i++)
            assert_false(ef_pattern_overlaps(apart[i][side], apart[i][!side]));
    }
}

static const char *const rules[] = {
    "deny N", "deny N=v", "deny N*", "deny N*=v", "pin N=w", "grant N", "allow N=w", "local *",
};

/* Bit n of `chosen` puts rule n on line n + 1. */
static void given_rules(unsigned chosen, const char *more)
{
    EF_AUTO(ef_strings_clear) struct ef_strings lines = {0};

    for (size_t i = 0; i < EF_COUNT(rules); i++)
        ef_strings_add(&lines, chosen >> i & 1 ? rules[i] : "");
    ef_strings_add(&lines, more);

    EF_FREE char *text = ef_strings_join(&lines, "\n");

    given(text);
}

static struct ef_entry_verdict judge(bool insider)
{
    return ef_tables_match(loaded.tables, insider ? EF_START_INSIDER : EF_START_OUTSIDER, "N=v");
}

/* One rule can hide another, so the advice is followed until the entry passes. */
static void follow_advice(unsigned chosen, bool insider)
{
    EF_FREE char *added = ef_strdup("");

    given_rules(chosen, added);
    while (judge(insider).reason != EF_REASON_NONE) {
        const struct ef_entry_verdict verdict = judge(insider);
        const struct ef_rule *rule =
            verdict.rule == EF_NO_RULE ? NULL : &loaded.policy.rules[verdict.rule];
        struct ef_remedy remedy = ef_remedy_find(&(struct ef_objection){
            .name = "N", .reason = verdict.reason, .rule = rule, .insider = insider});
        EF_FREE char *addition = remedy.addition;
        EF_FREE char *earlier = added;

        added = ef_format("%s%s\n", earlier, addition);
        given_rules(chosen, added);
        /* A removal is asked for exactly when the added line does not suffice. */
        assert_int_equal(remedy.removal == EF_REMOVAL_NEEDED,
                         judge(insider).reason != EF_REASON_NONE);
        if (remedy.removal == EF_REMOVAL_NEEDED) {
            chosen &= ~(1U << (loaded.policy.rules[judge(insider).rule].line - 1));
            given_rules(chosen, added);
        }
    }
}

static void the_remedy_works_against_every_mix_of_rules(void **state)
{
    (void)state;
    for (unsigned chosen = 0; chosen < 1U << EF_COUNT(rules); chosen++) {
        follow_advice(chosen, false);
        follow_advice(chosen, true);
    }
}

static void a_grant_names_exactly_the_program(void **state)
{
    struct ef_remedy remedy = ef_remedy_find(
        &(struct ef_objection){.name = "N", .reason = EF_REASON_NOT_GRANTED, .grantee = "/a b/*"});
    EF_FREE char *line = remedy.addition;

    (void)state;
    assert_int_equal(remedy.removal, EF_REMOVAL_NONE);
    given(line);
    assert_int_equal(ef_tables_match_program(loaded.tables, "/a b/*").to, 1);
    assert_int_equal(ef_tables_match_program(loaded.tables, "/a b/c").to, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hashes_and_numbers_are_generalised),
        cmocka_unit_test(nothing_is_generalised_that_would_widen_to_a_danger),
        cmocka_unit_test(two_patterns_overlap_only_if_some_text_matches_both),
        IN_FOLDER(the_remedy_works_against_every_mix_of_rules),
        IN_FOLDER(a_grant_names_exactly_the_program),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

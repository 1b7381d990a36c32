#include <string.h>

#include "base/strings.h"
#include "bindings/cgroup_patterns.h"
#include "policy/match.h"
#include "policy_support.h"

#define assert_outsider(entry, verdict) assert_string_equal(for_outsider(entry), verdict)
#define assert_insider(entry, verdict) assert_string_equal(for_insider(entry), verdict)

static uint64_t missing_from(const char *first, const char *second, bool strips)
{
    struct ef_tally tally = {0};
    const struct ef_entry_verdict verdicts[] = {
        ef_tables_match(loaded.tables, EF_START_OUTSIDER, first),
        ef_tables_match(loaded.tables, EF_START_OUTSIDER, second)};

    ef_tally_add(&tally, &verdicts[0], 0, strips);
    ef_tally_add(&tally, &verdicts[1], 0, strips);
    return ef_tally_missing(&tally, loaded.tables);
}

static bool is_settled_after(const char *text)
{
    return ef_tables_settle(loaded.tables, EF_START_OUTSIDER, text, strlen(text));
}

static void a_malformed_entry_is_refused_even_by_allow_star(void **state)
{
    (void)state;
    given("allow *");
    assert_outsider("NAME", "malformed");
    assert_outsider("=value", "malformed");
    assert_outsider("==", "malformed");
    assert_outsider("NAME=", "passes");
}

static void only_an_empty_entry_and_the_filler_are_ignored(void **state)
{
    (void)state;
    given("deny *");
    assert_outsider("", "passes");
    assert_outsider("_", "passes");
    assert_outsider("_=", "passes");
    assert_outsider("_____=", "passes");
    assert_outsider("_____", "malformed");
    assert_outsider("=", "malformed");
    assert_outsider(" ", "malformed");
    assert_outsider("__x__=", "denied");
    assert_outsider("_____=x", "denied");
    assert_outsider("_____==", "denied");
}

static void an_exact_deny_beats_a_grant_which_beats_an_exact_allow(void **state)
{
    (void)state;
    given("deny A B=x\ngrant A B C\nallow A=1 B=x C C=1");
    assert_outsider("A=1", "denied");
    assert_outsider("B=x", "value");
    assert_outsider("B=y", "not-granted");
    assert_outsider("C=1", "not-granted");
}

static void an_exact_allow_needs_a_value_to_beat_a_pattern_deny_with_one(void **state)
{
    (void)state;
    given("deny *_PROXY=*://*:*@*\nallow HTTP_PROXY HTTPS_PROXY=*");
    assert_outsider("HTTP_PROXY=http://host:3128", "passes");
    assert_outsider("HTTP_PROXY=http://user:word@host", "value");
    assert_outsider("HTTPS_PROXY=http://user:word@host", "passes");
}

static void an_exact_name_beats_a_pattern_deny_which_beats_a_pattern_allow(void **state)
{
    (void)state;
    given("deny *_KEY\nallow A_KEY X_* Y_*=1\nrequire R_KEY\nset S_KEY=1\nprivate P_KEY");
    assert_outsider("A_KEY=1", "passes");
    assert_outsider("R_KEY=1", "passes");
    assert_outsider("S_KEY=2", "passes");
    assert_outsider("P_KEY=1", "passes");
    assert_outsider("X_KEY=1", "denied");
    assert_outsider("Y_KEY=1", "denied");
    assert_outsider("X_KEYS=1", "passes");
    assert_outsider("Y_KEYS=2", "not-allowed");
}

static void a_pin_refuses_every_other_value_and_takes_no_wildcard(void **state)
{
    (void)state;
    given("pin LANG=C GLOB=*.c\nallow LANG=* GLOB\ndeny *=C");
    assert_outsider("LANG=C", "passes");
    assert_outsider("LANG=C.UTF-8", "value");
    assert_outsider("LANG=", "value");
    assert_outsider("GLOB=*.c", "passes");
    assert_outsider("GLOB=a.c", "value");
}

static void a_local_rule_counts_only_for_an_insider(void **state)
{
    (void)state;
    given("local * OWN_KEY\ndeny *_KEY");
    assert_outsider("NEW=1", "not-allowed");
    assert_insider("NEW=1", "passes");
    assert_outsider("OWN_KEY=1", "denied");
    assert_insider("OWN_KEY=1", "passes");
    assert_insider("API_KEY=1", "denied");
}

static void a_name_matches_whole_and_in_its_own_case(void **state)
{
    (void)state;
    given("allow PATH BASH_FUNC_f%% spring.profiles.active");
    assert_outsider("PATH=", "passes");
    assert_outsider("PATH_TOKEN=", "not-allowed");
    assert_outsider("PAT=", "not-allowed");
    assert_outsider("path=", "not-allowed");
    assert_outsider("BASH_FUNC_f%%=() { :; }", "passes");
    assert_outsider("springXprofiles.active=1", "not-allowed");
}

static void a_wildcard_in_a_name_never_reaches_into_the_value(void **state)
{
    (void)state;
    given("allow A*Z B?C");
    assert_outsider("A=Z=1", "not-allowed");
    assert_outsider("B=C=1", "not-allowed");
    assert_outsider("A\nZ==", "passes");
}

static void a_long_name_is_compared_to_its_last_byte(void **state)
{
    EF_FREE char *policy = ef_format("allow N%0999d", 1);
    EF_FREE char *same = ef_format("N%0999d=x", 1);
    EF_FREE char *other = ef_format("N%0999d=x", 2);

    (void)state;
    given(policy);
    assert_outsider(same, "passes");
    assert_outsider(other, "not-allowed");
}

static void a_required_name_needs_a_value_in_every_copy_that_is_not_stripped(void **state)
{
    (void)state;
    given("require HOME\ndeny HOME=/root");
    assert_int_equal(missing_from("HOME=/a", "X=1", false), 0);
    assert_int_equal(missing_from("HOMES=/a", "X=1", false), 1);
    assert_int_equal(missing_from("HOME=/a", "HOME=", false), 1);
    assert_int_equal(missing_from("HOME=/root", "X=1", false), 0);
    assert_int_equal(missing_from("HOME=/root", "X=1", true), 1);
}

static void a_value_is_read_only_where_a_rule_asks_about_it(void **state)
{
    (void)state;
    given("allow PATH X_* MODE=a*\ndeny *_TOKEN *KEY*\ngrant G");
    assert_true(is_settled_after("PATH="));
    assert_true(is_settled_after("X_TOKEN="));
    assert_true(is_settled_after("OTHER="));
    assert_true(is_settled_after("G="));
    assert_false(is_settled_after("MODE="));
    assert_true(is_settled_after("MODE=a"));
}

static void a_program_gets_the_bits_of_every_grant_that_names_it(void **state)
{
    (void)state;
    given("grant A to /bin/x\ngrant B to */x\ngrant C under /bin/*");
    assert_int_equal(ef_tables_match_program(loaded.tables, "/bin/x").to, 3);
    assert_int_equal(ef_tables_match_program(loaded.tables, "/bin/a/b").under, 4);
    assert_int_equal(ef_tables_match_program(loaded.tables, "/bin/xx").to, 0);
}

static void a_cgroup_gets_the_first_pattern_that_matches_level_by_level(void **state)
{
    char *items[] = {"/a/docker-*.scope", "/a/*", "/u\\x2d?", "/a/*"};
    EF_FREE struct ef_tables *tables = NULL;
    EF_FREE struct ef_tables *empty = NULL;
    struct ef_error error;

    (void)state;
    assert_int_equal(ef_cgroup_patterns_compile(&(struct ef_strings){items, 4}, &tables, &error),
                     0);
    assert_int_equal(first_verdict(tables, EF_START_PATH, "/a/docker-1.scope")->binding, 1);
    assert_int_equal(first_verdict(tables, EF_START_PATH, "/a/docker-1")->binding, 2);
    assert_int_equal(first_verdict(tables, EF_START_PATH, "/a/docker-1/b.scope")->binding, 0);
    assert_int_equal(first_verdict(tables, EF_START_PATH, "/u\\x2d1")->binding, 3);
    assert_int_equal(first_verdict(tables, EF_START_PATH, "/u\\x2d/")->binding, 0);
    assert_int_equal(ef_cgroup_patterns_compile(&(struct ef_strings){0}, &empty, &error), 0);
    assert_int_equal(first_verdict(empty, EF_START_PATH, "/a")->binding, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_malformed_entry_is_refused_even_by_allow_star),
        IN_FOLDER(only_an_empty_entry_and_the_filler_are_ignored),
        IN_FOLDER(an_exact_deny_beats_a_grant_which_beats_an_exact_allow),
        IN_FOLDER(an_exact_allow_needs_a_value_to_beat_a_pattern_deny_with_one),
        IN_FOLDER(an_exact_name_beats_a_pattern_deny_which_beats_a_pattern_allow),
        IN_FOLDER(a_pin_refuses_every_other_value_and_takes_no_wildcard),
        IN_FOLDER(a_local_rule_counts_only_for_an_insider),
        IN_FOLDER(a_name_matches_whole_and_in_its_own_case),
        IN_FOLDER(a_wildcard_in_a_name_never_reaches_into_the_value),
        IN_FOLDER(a_long_name_is_compared_to_its_last_byte),
        IN_FOLDER(a_required_name_needs_a_value_in_every_copy_that_is_not_stripped),
        IN_FOLDER(a_value_is_read_only_where_a_rule_asks_about_it),
        IN_FOLDER(a_program_gets_the_bits_of_every_grant_that_names_it),
        IN_FOLDER(a_cgroup_gets_the_first_pattern_that_matches_level_by_level),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

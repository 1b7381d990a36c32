#include <stdlib.h>
#include <string.h>

#include "base/strings.h"
#include "bindings/cgroup_patterns.h"
#include "cases.h"
#include "policy/match.h"
#include "policy_support.h"

/* Returns lines that differ in the number between `before` and `after`. */
static char *repeat(const char *before, const char *after, size_t count)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);

    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%zu%s\n", before, i, after);
    fclose(stream);
    return text;
}

static void assert_limit(const char *before, size_t limit, const char *message)
{
    EF_FREE char *at_limit = repeat(before, "", limit);
    EF_FREE char *past_limit = repeat(before, "", limit + 1);

    given(at_limit);
    assert_refused(past_limit, message);
}

/* Each file includes the next `width` times. */
static void write_chain(size_t length, size_t width)
{
    for (size_t i = 1; i <= length; i++) {
        EF_FREE char *path = ef_format("%zu.policy", i);
        EF_FREE char *line = ef_format("include ./%zu.policy #", i + 1);
        EF_FREE char *text = repeat(line, "", i < length ? width : 0);

        write_text(path, text);
    }
}

static char *roll_rules(size_t count, const char *before, size_t length, const char *after)
{
    uint64_t seed = length;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    char name[MODEL_TEXT_MAX];

    for (size_t i = 0; i < count; i++) {
        roll_text(&seed, name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_", length);
        fprintf(stream, "%s %s%s%s\n", i % 2 ? "deny" : "allow", before, name, after);
    }
    fclose(stream);
    return text;
}

static void rules_and_each_kind_of_name_stop_at_their_limits(void **state)
{
    (void)state;
    assert_limit("allow N", EF_RULES_MAX, "too many rules");
    assert_limit("grant N", EF_GRANTS_MAX, "grant at most 64");
    assert_limit("require N", EF_REQUIRED_MAX, "require at most 64");
    assert_limit("private N", EF_PRIVATE_MAX, "at most 64 private names");
}

static void a_word_and_a_file_stop_at_their_limits(void **state)
{
    EF_FREE char *longest = ef_format("allow %0*d", EF_WORD_MAX, 0);
    EF_FREE char *longer = ef_format("%s0", longest);
    EF_FREE char *largest = ef_format("#%*d", (int)EF_POLICY_FILE_MAX - 1, 0);
    EF_FREE char *larger = ef_format("%s\n", largest);

    (void)state;
    given(longest);
    assert_refused(longer, "more than 8192 bytes");
    given(largest);
    assert_refused(larger, "larger than 1 MiB");
    assert_refused("include /dev/zero", "larger than 1 MiB");
}

static void one_grant_line_cannot_multiply_past_the_limits(void **state)
{
    EF_FREE char *names = repeat("N", "", 3000);
    EF_FREE char *programs = repeat("/", "", 3000);
    EF_FREE char *text = ef_format("grant %s to %s", names, programs);

    (void)state;
    for (char *at = text; (at = strchr(at, '\n'));)
        *at = ' ';
    assert_refused(text, "too many rules");
}

static void includes_nest_to_their_limit_however_often_each_is_named(void **state)
{
    (void)state;
    write_chain(EF_INCLUDE_DEPTH_MAX, 10);
    given("include 1.policy");
    write_chain(EF_INCLUDE_DEPTH_MAX + 1, 1);
    assert_refused("include 1.policy", "nest more than 16");
    assert_refused("include 9.policy 1.policy", "nest more than 16");
}

static void the_number_of_files_has_a_limit(void **state)
{
    EF_FREE char *most = repeat("include ", ".policy", EF_POLICY_FILES_MAX - 1);
    EF_FREE char *more = repeat("include ", ".policy", EF_POLICY_FILES_MAX);

    (void)state;
    for (int i = 0; i < EF_POLICY_FILES_MAX; i++) {
        EF_FREE char *path = ef_format("%d.policy", i);

        write_text(path, "");
    }
    given(most);
    assert_refused(more, "more than 128 files");
}

static void an_exploding_pattern_is_named(void **state)
{
    (void)state;
    given("allow PATH *_DIR\ndeny *A????????\ndeny *TOKEN*");
    assert_refused("allow PATH *_DIR\ndeny *A????????????????????????\ndeny *TOKEN*",
                   "t.policy:2:6: error: the policy is too complex");
    assert_refused("deny *_A *_B\ndeny *_B????????????????????????", "t.policy:2:6: error");
}

static void an_exploding_cgroup_pattern_is_named(void **state)
{
    char *items[] = {"/a/*", "/*a????????????????????????", "/b"};
    struct ef_tables *tables = NULL;
    struct ef_error error;

    (void)state;
    assert_int_equal(ef_cgroup_patterns_compile(&(struct ef_strings){items, 3}, &tables, &error),
                     -E2BIG);
    assert_non_null(strstr(error.text, items[1]));
}

static void more_states_than_the_tables_can_number_are_refused(void **state)
{
    EF_FREE char *text = roll_rules(400, "", 200, "");

    (void)state;
    assert_refused(text, "limit of 65535 states");
}

static void infix_patterns_do_not_multiply(void **state)
{
    EF_FREE char *plain = roll_rules(100, "*", 6, "*");
    EF_FREE char *valued = repeat("deny *KEY", "_*=*://*", 60);

    (void)state;
    given(plain);
    assert_in_range(loaded.tables->states, 100, 1000);
    given(valued);
    assert_in_range(loaded.tables->states, 100, 10000);
}

/* Grants each of 64 tokens to its own server, whose path is `before`, a number and `after`. */
static void grant_to_servers(const char *before, const char *after)
{
    EF_FREE char *text = ef_strdup("");

    for (int i = 0; i < EF_GRANTS_MAX; i++) {
        EF_FREE char *earlier = text;

        text = ef_format("%sgrant T%02d_TOKEN %s%02d%s\n", earlier, i, before, i, after);
    }
    given(text);
}

static void programs_with_several_stars_do_not_multiply(void **state)
{
    (void)state;
    grant_to_servers("under */node_modules/mcp-", "/*");
    assert_in_range(loaded.tables->states, 1000, 3000);
    assert_int_equal(ef_tables_match_program(loaded.tables, "/node_modules/mcp-64/a").under, 0);
    assert_int_equal(
        ef_tables_match_program(loaded.tables, "/node_modules/mcp-63/node_modules/mcp-00/a").under,
        ef_bit(63) | ef_bit(0));

    grant_to_servers("to /home/*/mcp-", "/*/bin/*.js");
    assert_in_range(loaded.tables->states, 1000, 4000);
    assert_int_equal(ef_tables_match_program(loaded.tables, "/home/a/mcp-40/b/bin/c.js").to,
                     ef_bit(40));
    assert_int_equal(ef_tables_match_program(loaded.tables, "/home/a/mcp-40/bin/c.js").to, 0);
}

static void dozens_of_value_patterns_fit_on_top_of_the_presets(void **state)
{
    (void)state;
    given("include claude-code toolchains\n"
          "deny *=ghp_* *=gho_* *=ghu_* *=ghs_* *=ghr_* *=github_pat_* *=glpat-* *=gldt-*\n"
          "deny *=sk-ant-* *=sk-proj-* *=sk-or-* *=sk-svcacct-* *=xoxb-* *=xoxp-* *=xoxa-*\n"
          "deny *=xapp-* *=AKIA* *=ASIA* *=AIza* *=ya29.* *=npm_* *=pypi-* *=hf_* *=dop_v1_*\n"
          "deny *=sk_live_* *=rk_live_* *=whsec_* *=SG.* *=shpat_* *=hvs.* *=dckr_pat_*\n"
          "deny *=lin_api_* *=AGE-SECRET-KEY-* *=gsk_* *=xai-* *=*://*:*@*\n"
          "deny *=\"Bearer sk-ant-*\" *=\"Bearer ghp_*\" *=\"Bearer eyJ*\"");
    assert_in_range(loaded.tables->states, 1000, 20000);
    assert_string_equal(for_insider("NOTE=ghp_x"), "value");
    assert_string_equal(for_insider("NOTE=Bearer sk-ant-x"), "value");
    assert_string_equal(for_outsider("EDITOR=db://a:b@c"), "value");
    assert_string_equal(for_insider("NOTE=a ghp_x"), "passes");
    assert_string_equal(for_insider("MY_TOKEN=x"), "denied");
    assert_string_equal(for_insider("ANTHROPIC_API_KEY=sk-ant-x"), "not-granted");
}

static void two_thousand_ordinary_rules_fit(void **state)
{
    EF_FREE char *exact = roll_rules(1400, "", 20, "");
    EF_FREE char *prefixes = roll_rules(300, "", 8, "_*");
    EF_FREE char *suffixes = roll_rules(200, "*_", 7, "");
    EF_FREE char *infixes = roll_rules(97, "*", 6, "*");
    EF_FREE char *text = ef_format("allow FIRST\nlocal *\ndeny *_PROXY=*@*\n%s%s%s%s", exact,
                                   prefixes, suffixes, infixes);

    (void)state;
    given(text);
    assert_int_equal(loaded.policy.rule_count, 2000);
    assert_string_equal(for_outsider("FIRST=1"), "passes");
    assert_string_equal(for_outsider("FIRST_PROXY=a@b"), "value");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(rules_and_each_kind_of_name_stop_at_their_limits),
        IN_FOLDER(a_word_and_a_file_stop_at_their_limits),
        IN_FOLDER(one_grant_line_cannot_multiply_past_the_limits),
        IN_FOLDER(includes_nest_to_their_limit_however_often_each_is_named),
        IN_FOLDER(the_number_of_files_has_a_limit),
        IN_FOLDER(an_exploding_pattern_is_named),
        IN_FOLDER(an_exploding_cgroup_pattern_is_named),
        IN_FOLDER(more_states_than_the_tables_can_number_are_refused),
        IN_FOLDER(infix_patterns_do_not_multiply),
        IN_FOLDER(programs_with_several_stars_do_not_multiply),
        IN_FOLDER(dozens_of_value_patterns_fit_on_top_of_the_presets),
        IN_FOLDER(two_thousand_ordinary_rules_fit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <stdlib.h>
#include <string.h>

#include "abi/state.h"
#include "base/strings.h"
#include "bindings/bindings.h"
#include "policy_support.h"

static struct ef_bindings bindings;
static struct ef_error error;

static int parse_bytes(const char *bytes, size_t size)
{
    ef_bindings_clear(&bindings);
    ef_bindings_parse(bytes, size, &bindings);

    int result = ef_bindings_compile(&bindings, &error);

    return result < 0 ? result : ef_bindings_check(&bindings, &error);
}

static void given_bindings(const char *text)
{
    if (parse_bytes(text, strlen(text)) < 0)
        fail_msg("%s", error.text);
}

static void assert_bad(const char *text, const char *message)
{
    assert_int_equal(parse_bytes(text, strlen(text)), -EINVAL);
    if (!strstr(error.text, message))
        fail_msg("expected '%s' for '%s', got: %s", message, text, error.text);
}

static const char *policy_of(const char *path)
{
    size_t number = ef_bindings_match(&bindings, path);

    return number ? bindings.items[number - 1].policy : "none";
}

static void a_wildcard_stays_within_one_part_of_the_path(void **state)
{
    (void)state;
    given_bindings("/system.slice/docker-*.scope gate\n/pool/?/job job\n");
    assert_string_equal(policy_of("/system.slice/docker-0a.scope"), "gate");
    assert_string_equal(policy_of("/system.slice/docker-.scope"), "gate");
    assert_string_equal(policy_of("/system.slice/docker-0/a.scope"), "none");
    assert_string_equal(policy_of("/system.slice/docker-0a.scope/init"), "none");
    assert_string_equal(policy_of("/x/system.slice/docker-0a.scope"), "none");
    assert_string_equal(policy_of("/pool/1/job"), "job");
    assert_string_equal(policy_of("/pool/12/job"), "none");
    assert_string_equal(policy_of("/pool///job"), "none");
    assert_int_equal(bindings.deepest, 3);
}

static void the_first_matching_line_counts(void **state)
{
    (void)state;
    given_bindings("/a/lab strict\n/a/l* middle\n/a/* lax\n");
    assert_string_equal(policy_of("/a/lab"), "strict");
    assert_string_equal(policy_of("/a/labs"), "middle");
    assert_string_equal(policy_of("/a/x"), "lax");
}

static void a_line_that_earlier_ones_cover_is_an_error(void **state)
{
    (void)state;
    assert_bad("/a/* lax\n\n# why\n/a/lab strict\n/b b\n", ":4: this line never applies");
    assert_bad("/a one\n/a two", ":2: this line never applies");
}

static void a_units_escaped_name_is_written_as_systemd_shows_it(void **state)
{
    (void)state;
    given_bindings("/system.slice/system-my\\x2dlab.slice/my-lab@*.service lab");
    assert_string_equal(policy_of("/system.slice/system-my\\x2dlab.slice/my-lab@1.service"), "lab");
    assert_string_equal(policy_of("/system.slice/system-myx2dlab.slice/my-lab@1.service"), "none");
}

static void the_cgroups_that_the_daemon_makes_match_no_binding(void **state)
{
    (void)state;
    given_bindings("/* top\n/a/b/* deep\n");
    assert_string_equal(policy_of("/envfence-run-0123abcd"), "none");
    assert_string_equal(policy_of("/a/b/envfence-run-0123abcd"), "none");
    assert_string_equal(policy_of("/a/b/envfence-run-x"), "deep");
    assert_string_equal(policy_of("/a"), "top");
}

static void a_relative_policy_is_found_beside_the_file(void **state)
{
    (void)state;
    given_bindings("/a name\n/b b.policy\n/c own/c.efc\n/d /srv/d.policy\n");
    assert_string_equal(policy_of("/a"), "name");
    assert_string_equal(policy_of("/b"), "/etc/envfence/b.policy");
    assert_string_equal(policy_of("/c"), "/etc/envfence/own/c.efc");
    assert_string_equal(policy_of("/d"), "/srv/d.policy");
}

static void the_file_reads_alike_however_an_editor_saved_it(void **state)
{
    static const char utf16[] = "\xff\xfe/\0a\0 \0p\0\r\0\n\0/\0b\0 \0q\0";
    static const char *const forms[] = {
        "/a p\r\n/b q\r\n",        "# one\r/a p\r/b q\r",
        "\xef\xbb\xbf/a p\n/b q",  "\t/a \t p \n\n  # note\n/b q # why\n",
        "/a\u00a0p\n/b q\u00a0\n", "# caf\xe9\n/a p\n/b q\n",
    };

    (void)state;
    for (size_t i = 0; i <= EF_COUNT(forms); i++) {
        if (i < EF_COUNT(forms))
            given_bindings(forms[i]);
        else
            assert_int_equal(parse_bytes(utf16, sizeof(utf16) - 1), 0);
        assert_string_equal(policy_of("/a"), "p");
        assert_string_equal(policy_of("/b"), "q");
    }
}

static void a_file_of_comments_binds_nothing(void **state)
{
    (void)state;
    given_bindings("");
    given_bindings("# /a p\n\n");
    assert_null(bindings.tables);
    assert_string_equal(policy_of("/a"), "none");
}

static void a_line_that_could_match_nothing_is_an_error_with_its_number(void **state)
{
    static const char *const faults[][2] = {
        {"/a", "a line has two words"},
        {"/a p q", "a line has two words"},
        {"/a = p", "a line has two words"},
        {"/a, p", "only blanks part"},
        {"/a: p", "only blanks part"},
        {"/a p,q", "a line names one policy"},
        {"/a \"p\"", "a line names one policy"},
        {"\"/a\" p", "a pattern is plain ASCII"},
        {"/a\u200b p", "a pattern is plain ASCII"},
        {"lab.service p", "a pattern starts with /"},
        {"0::/a p", "a pattern starts with /"},
        {"/sys/fs/cgroup/a p", "a pattern is relative to"},
        {"/sys/fs/cgroup p", "a pattern is relative to"},
        {"/ p", "the root cgroup"},
        {"/a/ p", "a pattern has no empty"},
        {"/a//b p", "a pattern has no empty"},
        {"/a/. p", "a pattern has no empty"},
        {"/a/.. p", "a pattern has no empty"},
        {"/a/** p", "the wildcards are"},
        {"/a[0-9] p", "the wildcards are"},
        {"/{a,b} p", "the wildcards are"},
        {"/a\\* p", "the wildcards are"},
        {"/a\\.service p", "the wildcards are"},
        {"/user-$UID.slice p", "the wildcards are"},
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(faults); i++) {
        EF_FREE char *text = ef_format("/first p\n%s\n", faults[i][0]);
        EF_FREE char *message = ef_format("/etc/envfence/bindings:2: %s", faults[i][1]);

        assert_bad(text, message);
    }
    assert_bad("# a\r/a p\n", "carriage return");
    assert_int_equal(parse_bytes("/a p\n\0/b q\n", 11), -EINVAL);
}

/* Returns the line that a cgroup falls to, negated if that line is bad, or 0. */
static int line_of(const char *path)
{
    size_t number = ef_bindings_match(&bindings, path);
    const struct ef_binding *binding = number ? &bindings.items[number - 1] : NULL;

    return !binding ? 0 : binding->fault ? -(int)binding->line : (int)binding->line;
}

static void a_bad_line_keeps_its_cgroups_from_a_later_and_wider_one(void **state)
{
    static const char *const lines[] = {
        "/a/lab-1",        "/a/lab-1 p q",   "/a/lab-1 = p",    "/a/lab-1 \"p\"",
        "/a/lab-1: p",     "\"/a/lab-1\" p", "a/lab-1 p",       "lab-1 p",
        "0::/a/lab-1 p",   "/a/lab-1/ p",    "/a//lab-1 p",     "/a/./lab-1 p",
        "/a/b/../lab-1 p", "/a/lab** p",     "/a/lab-[0-9] p",  "/a/lab-{1,2} p",
        "/a/lab-$UID p",   "/a/lab\\-1 p",   "/a/lab\u20111 p", "/sys/fs/cgroup/a/lab-1 p",
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(lines); i++) {
        EF_FREE char *text = ef_format("%s\n/a/* lax\n", lines[i]);

        assert_bad(text, ":1: ");
        if (line_of("/a/lab-1") != -1 || line_of("/a/other") != 2)
            fail_msg("'%s' gives %d and %d", lines[i], line_of("/a/lab-1"), line_of("/a/other"));
    }
}

static void a_covered_line_takes_its_cgroups_back_unless_it_only_repeats_a_policy(void **state)
{
    (void)state;
    assert_bad("/a/* lax\n/a/lab strict\n/a/same lax\n/a/slash/ strict\n", "never applies");
    assert_int_equal(line_of("/a/lab"), -2);
    assert_int_equal(line_of("/a/same"), 1);
    assert_int_equal(line_of("/a/slash"), -4);
    assert_int_equal(line_of("/a/other"), 1);
}

static void prose_and_the_root_match_nothing(void **state)
{
    (void)state;
    assert_bad("a comment without its mark\n/ p\n", ":1: ");
    assert_null(bindings.tables);
}

static void the_good_lines_outlast_bytes_that_are_no_text_and_an_explosive_pattern(void **state)
{
    (void)state;
    assert_int_equal(parse_bytes("/a p\r\n\0/b q\n", 12), -EINVAL);
    assert_string_equal(policy_of("/a"), "p");
    assert_string_equal(policy_of("/b"), "q");
    assert_bad("/a/x*a???????????????????? p\n/a/* lax\n", "too complex");
    assert_int_equal(line_of("/a/xa01234567890123456789"), -1);
    assert_int_equal(line_of("/a/other"), 2);
}

static char *repeat(const char *before, const char *after, int count)
{
    EF_AUTO(ef_strings_clear) struct ef_strings parts = {0};

    for (int i = 0; i < count; i++) {
        EF_FREE char *part = ef_format("%s%d%s", before, i, after);

        ef_strings_add(&parts, part);
    }
    return ef_strings_join(&parts, "");
}

static void the_limits_on_count_and_depth_are_exact(void **state)
{
    EF_FREE char *most = repeat("/system.slice/job-", "-*.scope p\n", 256);
    EF_FREE char *too_many = ef_format("%s/x p\n", most);
    EF_FREE char *deepest = repeat("/", "", EF_LEVELS - 1);
    EF_FREE char *deep = ef_format("%s p", deepest);
    EF_FREE char *too_deep = ef_format("/x%s", deep);

    (void)state;
    given_bindings(most);
    assert_int_equal(ef_bindings_match(&bindings, "/system.slice/job-255-x.scope"), 256);
    assert_bad(too_many, ":257: there can be at most 256");
    given_bindings(deep);
    assert_string_equal(policy_of(deepest), "p");
    assert_bad(too_deep, "too deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wildcard_stays_within_one_part_of_the_path),
        cmocka_unit_test(the_first_matching_line_counts),
        cmocka_unit_test(a_line_that_earlier_ones_cover_is_an_error),
        cmocka_unit_test(a_units_escaped_name_is_written_as_systemd_shows_it),
        cmocka_unit_test(the_cgroups_that_the_daemon_makes_match_no_binding),
        cmocka_unit_test(a_relative_policy_is_found_beside_the_file),
        cmocka_unit_test(the_file_reads_alike_however_an_editor_saved_it),
        cmocka_unit_test(a_file_of_comments_binds_nothing),
        cmocka_unit_test(a_line_that_could_match_nothing_is_an_error_with_its_number),
        cmocka_unit_test(a_bad_line_keeps_its_cgroups_from_a_later_and_wider_one),
        cmocka_unit_test(a_covered_line_takes_its_cgroups_back_unless_it_only_repeats_a_policy),
        cmocka_unit_test(prose_and_the_root_match_nothing),
        cmocka_unit_test(the_good_lines_outlast_bytes_that_are_no_text_and_an_explosive_pattern),
        cmocka_unit_test(the_limits_on_count_and_depth_are_exact),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

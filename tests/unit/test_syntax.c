#include <string.h>

#include "policy/names.h"
#include "policy/syntax/format.h"
#include "policy_support.h"

static void assert_reads(const char *text, const char *rules)
{
    given(text);
    assert_string_equal(dumped(), rules);
}

/* Saves ASCII text in UTF-16 or UTF-32. */
static void write_wide(const char *text, size_t width, bool big_endian, bool marked)
{
    char bytes[256] = {0};
    size_t size = 0;

    for (size_t i = !marked; i <= strlen(text); i++) {
        uint32_t point = i == 0 ? 0xfeff : (unsigned char)text[i - 1];

        for (size_t j = 0; j < width; j++)
            bytes[size++] = (char)(point >> 8 * (big_endian ? width - 1 - j : j));
    }
    write_bytes("t.policy", bytes, size);
}

static void words_are_parted_by_blanks_or_commas_and_keywords_have_any_case(void **state)
{
    (void)state;
    assert_reads("  ALLOW\tA,B , C=1, D  ", "allow A\nallow B\nallow C=1\nallow D\n");
    assert_reads("Grant A UNDER /x\nMODE Strip", "grant A under /x\n");
    assert_int_equal(loaded.policy.mode, EF_MODE_STRIP);
}

static void a_comment_starts_only_at_the_start_of_a_word(void **state)
{
    (void)state;
    assert_reads("# deny X\nallow A#B C=#1 #D \"", "allow \"A#B\"\nallow \"C=#1\"\n");
}

static void quotes_keep_wildcards_and_a_backslash_disarms_them(void **state)
{
    (void)state;
    given("allow \"A B*=x,y\" C\\* D=\\\"");
    assert_string_equal(for_outsider("A BC=x,y"), "passes");
    assert_string_equal(for_outsider("C*="), "passes");
    assert_string_equal(for_outsider("CC="), "not-allowed");
    assert_string_equal(for_outsider("D=\""), "passes");
}

static void no_typo_compiles(void **state)
{
    static const char *const typos[][2] = {
        {"alow A", "did you mean 'allow'"},
        {"mode false", "unknown mode"},
        {"mode \"false\"", "unknown mode"},
        {"mode enforce audit", "one word"},
        {"mode enforce\nmode enforce", "second 'mode'"},
        {"mode=audit", "takes no '='"},
        {"allow", "nothing follows"},
        {"allow A = x", "empty name"},
        {"allow \"\"", "empty name"},
        {"allow A=x,y", "unquoted comma"},
        {"allow A=\"x\",y", "unquoted comma"},
        {"allow A\\=x", "no name can hold"},
        {"allow \"A", "not closed"},
        {"allow A \\\n  B", "does not continue"},
        {"allow A deny B", "its own line"},
        {"allow * except B", "its own line"},
        {"allow * !B", "does not negate"},
        {"allow A // not B", "a comment starts"},
        {"allow KEY to /bin/x", "only 'grant'"},
        {"deny $A", "expands no variables"},
        {"deny %A%", "expands no variables"},
        {"deny 'A'", "only double quotes"},
        {"deny A= x", "this value is empty"},
        {"deny A; B", "';'"},
        {"deny A_{B,C}", "only '*' and '?'"},
        {"deny .*_KEY", "only '*' and '?'"},
        {"deny A# why", "part of the name"},
        {"deny \u201cA\u201d", "curly"},
        {"deny A\u200b", "invisible"},
        {"deny A\xa0"
         "B",
         "not UTF-8"},
        {"deny \"A\u00a0B\"", "non-breaking"},
        {"# note\u2028deny A", "line separator"},
        {"# note\rdeny A\nallow *\n", "carriage return"},
        {"grant KEY too /bin/x", "'/' in a granted name"},
        {"grant KEY to", "PROGRAM"},
        {"grant to /bin/x", "PROGRAM"},
        {"grant KEY to x", "absolute path"},
        {"grant KEY to /x under /y", "one 'to' or 'under'"},
        {"grant KEY_*", "wildcards"},
        {"require A=1", "names only"},
        {"set A", "without a value"},
        {"set A=~/x", "'~'"},
        {"set A=\"${B}\"", "expands no variables"},
        {"set A=1\npin A=2", "two different values"},
        {"A\nB", "'allow A'"},
        {"export A=1", "an assignment"},
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(typos); i++)
        assert_refused(typos[i][0], typos[i][1]);
}

static void what_looks_like_a_typo_can_be_meant(void **state)
{
    (void)state;
    assert_reads("deny \"deny\" \"A;\" \\$A \"A[0]\" MODE INCLUDE\ngrant \"to\" to /x",
                 "deny \"\\$A\"\ndeny \"A;\"\ndeny \"A[0]\"\ndeny INCLUDE\ndeny MODE\n"
                 "deny \"deny\"\ngrant \"to\" to /x\n");
}

static void no_message_repeats_a_value(void **state)
{
    static const char *const texts[] = {
        "KEY=hunter2",
        "export KEY=hunter2",
        "KEY = hunter2",
        "KEY: hunter2",
        "hunter2",
        "hunter2==",
        "password hunter2",
        "set KEY hunter2",
        "set KEY = hunter2",
        "set KEY=x hunter2",
        "set KEY=x,hunter2",
        "set KEY=\"hunter2",
        "set KEY=hunter2$x",
        "set KEY=\"a\nhunter2\"",
        "set KEY:hunter2",
        "allow KEY = hunter2",
        "grant KEY=hunter2",
        "allow $A # hunter2",
        "set KEY=hunter2\npin KEY=x",
        "include KEY=hunter2",
        "include KEY = hunter2",
        "include KEY=a/hunter2",
        "mode KEY=hunter2",
        "set\u2003KEY\u2003hunter2",
        "set KEY\"hunter2\"",
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(texts); i++) {
        assert_refused(texts[i], "error");
        if (strstr(printed, "hunter2"))
            fail_msg("a value is in: %s", printed);
    }
}

static void a_file_reads_alike_however_an_editor_saved_it(void **state)
{
    static const char *const forms[] = {
        "allow A B\r\ndeny C\r\n",
        "allow A B\rdeny C\r",
        "allow A B\r\r\ndeny C",
        "\ufeffallow A B\n\ufeffdeny C",
        "allow\u00a0A\u202fB\u00a0\n\u3000deny C \t",
        "allow A B # gr\xfc\xdf\ndeny C",
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(forms); i++) {
        assert_reads(forms[i], "allow A\nallow B\ndeny C\n");
        assert_int_equal(loaded.policy.rules[2].line, 2);
    }
    for (size_t form = 0; form < 6; form++) {
        write_wide("allow A\r\ndeny C\r\n", form < 4 ? 2 : 4, form % 2, form > 1);
        assert_int_equal(load_with("t.policy", (struct ef_load){0}), 0);
        assert_string_equal(dumped(), "allow A\ndeny C\n");
    }
}

static void utf16_beyond_ascii_is_decoded_and_damage_is_refused(void **state)
{
    static const char text[] = "\xff\xfep\0i\0n\0 \0A\0=\0\xe4\0\x3d\xd8\x00\xde";

    (void)state;
    write_bytes("t.policy", text, sizeof(text) - 1);
    assert_int_equal(load_with("t.policy", (struct ef_load){0}), 0);
    assert_string_equal(for_outsider("A=\u00e4\U0001f600"), "passes");
    for (size_t cut = 2; cut <= 3; cut++) {
        write_bytes("t.policy", text, sizeof(text) - cut);
        assert_int_not_equal(load_with("t.policy", (struct ef_load){0}), 0);
        assert_printed("UTF-16");
    }
    write_bytes("t.policy", "allow *\0\ndeny A\n", 16);
    assert_int_not_equal(load_with("t.policy", (struct ef_load){0}), 0);
    assert_printed("NUL");
}

static void assert_formatted_exactly(const char *name)
{
    EF_FREE char *word = NULL;

    assert_int_equal(ef_name_format(name, &word), 0);

    EF_FREE char *text = ef_format("local %s %s\nrequire %s", word, word, word);
    EF_FREE char *entry = ef_format("%s=1", name);

    write_text("t.policy", text);
    if (load_with("t.policy", (struct ef_load){.werror = true}) < 0)
        fail_msg("%s", printed);
    assert_int_equal(loaded.policy.rule_count, 2);
    assert_string_equal(loaded.policy.rules[1].variable.name, name);
    assert_int_equal(ef_rule_rank(&loaded.policy.rules[0]), EF_RANK_EXACT);
    assert_string_equal(for_insider(entry), "passes");
}

static void a_formatted_name_is_one_exact_rule_and_draws_no_warning(void **state)
{
    static const char *const names[] = {
        "deny",          "to",     "except", "%A%",      "//x", ".*", "A deny B",
        "\u201cA\u201d", "\u00e4", "${A}",   "A\u2003B",
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(names); i++)
        assert_formatted_exactly(names[i]);
    for (int code = ' '; code <= '~'; code++) {
        char byte = (char)code;

        if (byte == '=')
            continue;
        assert_formatted_exactly((char[]){byte, '\0'});
        assert_formatted_exactly((char[]){byte, 'A', byte, '\0'});
    }
}

static void a_name_that_is_unsafe_to_print_has_no_word(void **state)
{
    char *word = NULL;

    (void)state;
    assert_int_equal(ef_name_format("A\nallow *", &word), -EILSEQ);
    assert_int_equal(ef_name_format("A\033[2J", &word), -EILSEQ);
    assert_int_equal(ef_name_format("A\xff", &word), -EILSEQ);
    assert_int_equal(ef_name_format("A=B", &word), -EINVAL);
    assert_int_equal(ef_name_format("", &word), -EINVAL);
    assert_null(word);
    assert_reads("deny A\\\033", "(unprintable) deny \"A\\x1b\"\n");
    assert_refused(dumped(), "unknown keyword");
}

static void secret_and_code_loading_names_are_told_from_everyday_ones(void **state)
{
    static const char *const everyday[] = {
        "GIT_AUTHOR_NAME", "GIT_CONFIG_KEY_0",       "PWD",    "OLDPWD",     "PATH",
        "SSH_AUTH_SOCK",   "TOKENIZERS_PARALLELISM", "KEYMAP", "XAUTHORITY", "COMPASS",
    };

    (void)state;
    for (const char *const *name = ef_known_secret_names; *name; name++)
        assert_true(ef_name_looks_secret(*name));
    for (size_t i = 0; i < EF_COUNT(everyday); i++) {
        if (ef_name_looks_secret(everyday[i]))
            fail_msg("%s looks secret", everyday[i]);
    }
    assert_true(ef_name_loads_code("LD_PRELOAD") && ef_name_loads_code("NODE_OPTIONS") &&
                ef_name_loads_code("BASH_FUNC_ls%%"));
    assert_false(ef_name_loads_code("NODE_ENV") || ef_name_loads_code("LDFLAGS"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(words_are_parted_by_blanks_or_commas_and_keywords_have_any_case),
        IN_FOLDER(a_comment_starts_only_at_the_start_of_a_word),
        IN_FOLDER(quotes_keep_wildcards_and_a_backslash_disarms_them),
        IN_FOLDER(no_typo_compiles),
        IN_FOLDER(what_looks_like_a_typo_can_be_meant),
        IN_FOLDER(no_message_repeats_a_value),
        IN_FOLDER(a_file_reads_alike_however_an_editor_saved_it),
        IN_FOLDER(utf16_beyond_ascii_is_decoded_and_damage_is_refused),
        IN_FOLDER(a_formatted_name_is_one_exact_rule_and_draws_no_warning),
        IN_FOLDER(a_name_that_is_unsafe_to_print_has_no_word),
        IN_FOLDER(secret_and_code_loading_names_are_told_from_everyday_ones),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

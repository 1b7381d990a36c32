#include <stdlib.h>

#include "agent/code.h"
#include "agent/config_file.h"
#include "allowed/advice.h"
#include "policy_support.h"
#include "secrets/plain_settings.h"

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

static void assert_reads(const char *name, const char *text, const char *expected)
{
    json_auto_t *value = ef_config_parse(name, text, strlen(text));
    EF_FREE char *written = json_dumps(value, JSON_COMPACT);

    assert_string_equal(written ? written : "(nothing)", expected);
}

static void toml_reads_as_codex_reads_it(void **state)
{
    (void)state;
    assert_reads("c.toml", "[a.\"b c\"] # x\r\nd = 'e\\'\r\nf.g = [ \"\\t\\u00e9\", # y\n true, ]",
                 "{\"a\":{\"b c\":{\"d\":\"e\\\\\",\"f\":{\"g\":[\"\\t\xc3\xa9\",true]}}}}");
    assert_reads(
        "c.toml", "a = \"\"\"\nx\"\n[y] \\\n  z\"\"\"\"\nb = {c = 1, d = {}}\n[[e]]\nf=''\n[[e]]",
        "{\"a\":\"x\\\"\\n[y] z\\\"\",\"b\":{\"c\":\"1\",\"d\":{}},\"e\":[{\"f\":\"\"},{}]}");
    assert_reads("c.toml", "a = \"open\nb = 1", "(nothing)");
    assert_reads("c.toml", "a = [1", "(nothing)");
    assert_reads("c.toml", "a = 1\n[a.b]", "(nothing)");
}

static void json_may_have_a_mark_comments_and_trailing_commas(void **state)
{
    (void)state;
    assert_reads("s.json", "\xef\xbb\xbf{// x\r\n\"a\": [\"//\", \"/*\\\",]\", /* y */ ],}",
                 "{\"a\":[\"//\",\"/*\\\",]\"]}");
    assert_reads("s.json", "{/* open", "(nothing)");
}

static void only_plain_values_are_settings(void **state)
{
    static const struct {
        const char *name;
        const char *value;
        bool is_setting;
    } cases[] = {
        {"X", "", true},
        {"X", "True", true},
        {"X", "8080", true},
        {"X", "512m", true},
        {"X", "3.12.1", true},
        {"X", "/usr:/no/such/folder", true},
        {"X", "redis://:word@127.0.0.1:6379/0", true},
        {"X", "jdbc:postgresql://localhost/shop", true},
        {"X", "sqlite:///db.sqlite3", true},
        {"npm_config_registry", "https://corp-111122223333.example/npm/store/", true},
        {"JAVA_TOOL_OPTIONS", "-Xmx2g -Dfile.encoding=UTF-8", true},
        {"RAILS_ENV", "review", true},
        {"X", "swordfish", false},
        {"X", "12345678", false},
        {"X", "/no/such/folder", false},
        {"X", "/usr:swordfish", false},
        {"X", "/dev/null", false},
        {"X", "https://example.com", false},
        {"X", "http://localhost.example.com", false},
        {"X", "http://localhost:x@example.com", false},
        {"X", "http://localhost/?token=word", false},
        {"X", "{\"a\": 1}", false},
        {"NPM_CONFIG_REGISTRY", "https://word@example.com", false},
        {"NODE_OPTIONS", "swordfish", false},
        {"MAVEN_OPTS", "-Dproxy.password=word", false},
        {"GIT_CONFIG_COUNT", "1", false},
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(cases); i++) {
        if (ef_variable_is_setting(cases[i].name, cases[i].value) != cases[i].is_setting)
            fail_msg("%s=%s", cases[i].name, cases[i].value);
    }
}

static void assert_code(char *const *words, bool has_cache, bool is_exposed)
{
    EF_AUTO(ef_code_clear) struct ef_code code = {0};

    ef_code_find(words, &code);
    assert_int_equal(code.cache != NULL, has_cache);
    assert_int_equal(code.is_exposed, is_exposed);
}

static void code_that_cannot_be_protected_is_known(void **state)
{
    (void)state;
    setenv("PATH", "/usr/bin:/bin", true);
    assert_code(WORDS("npx", "-y", "notes"), true, false);
    assert_code(WORDS("env", "A=1", "uvx", "notes"), true, false);
    assert_code(WORDS("sh", "-c", "cd /; exec npx -y notes"), true, false);
    assert_code(WORDS("envfence", "run", "--allow", "A", "--", "npx", "notes"), true, false);
    assert_code(WORDS("/opt/node/bin/npx", "notes"), false, true);
    assert_code(WORDS("bunx", "notes"), false, true);
    assert_code(WORDS("python3", "-m", "notes"), false, true);
    assert_code(WORDS("sh", "tools/demo"), false, true);
}

static void advice_is_quoted_for_a_shell(void **state)
{
    EF_FREE char *quoted = ef_advice_quote(WORDS("@github", "/a b/$(x)'y"));

    (void)state;
    assert_string_equal(quoted, "@github '/a b/$(x)'\\''y'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(toml_reads_as_codex_reads_it),
        cmocka_unit_test(json_may_have_a_mark_comments_and_trailing_commas),
        cmocka_unit_test(only_plain_values_are_settings),
        cmocka_unit_test(code_that_cannot_be_protected_is_known),
        cmocka_unit_test(advice_is_quoted_for_a_shell),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Copies of known values, stand-ins, and the finder's bounds. test_secret_samples.c has the
 * formats. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "policy_support.h"
#include "secrets/copy.h"
#include "secrets/find.h"

#define WITH_FINDER(test) cmocka_unit_test_setup_teardown(test, open_finder, close_finder)
#define BODY "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hc1Jd5Fg0SaEuIo"

/* The sanitizer's strstr measures all of its text at each call, which is itself quadratic. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "intercept_strstr=0";
}

static struct ef_finder finder;
static struct ef_secrets found;
static char *copy;
static struct ef_stand_in_key key;

static int open_finder(void **state)
{
    if (enter_folder(state) < 0 || load_with("agent sealed", (struct ef_load){0}) < 0)
        return -1;
    ef_definition_add(&finder.definition, &loaded.policy);
    return 0;
}

static int close_finder(void **state)
{
    ef_finder_clear(&finder);
    ef_secrets_clear(&found);
    free(EF_TAKE(copy));
    return leave_folder(state);
}

static size_t find_bytes(const char *path, const char *bytes, size_t size)
{
    size_t copy_size = 0;

    ef_secrets_clear(&found);
    free(copy);
    found = ef_find_in_file(&finder, path, ef_file_kind_of(path), bytes, size);
    copy = ef_copy_with_stand_ins(&key, bytes, size, &found, &copy_size);
    return found.count;
}

static size_t find(const char *path, const char *text)
{
    return find_bytes(path, text, strlen(text));
}

static char *stand_in_for(const char *line)
{
    assert_int_equal(find(".env", line), 1);
    return ef_stand_in_make(&key, found.items);
}

static void a_secret_has_its_name_line_reason_and_plain_value(void **state)
{
    (void)state;
    assert_int_equal(
        find("a.json", "{\r\n\"dbPassword\": \"a\\\"b\\u0026c9d8\",\r\n\"x\": \"ghp_" BODY "\"}"),
        2);
    assert_string_equal(found.items[0].name, "dbPassword");
    assert_string_equal(found.items[0].value, "a\"b&c9d8");
    assert_int_equal(found.items[0].line, 2);
    assert_int_equal(found.items[0].reason, EF_SECRET_NAME);
    assert_string_equal(found.items[1].name, "x");
    assert_int_equal(found.items[1].line, 3);
    assert_int_equal(found.items[1].reason, EF_SECRET_SHAPE);
}

static void a_value_is_the_same_in_utf16_and_invalid_utf8_is_no_obstacle(void **state)
{
    static const char wide[] = "\xff\xfeP\0A\0S\0S\0=\0g\0r\0\xfc\0n\0007\0008\0!\0";

    (void)state;
    assert_int_equal(find_bytes(".env", wide, sizeof(wide) - 1), 1);
    assert_string_equal(found.items->value, "gr\xc3\xbcn78!");
    assert_int_equal(find(".env", "# \xff\xc3\nPASS=gr\xfcn78!\n"), 1);
    assert_string_equal(found.items->value, "gr\xfcn78!");
}

static void a_known_value_is_found_in_source_however_it_is_spelled(void **state)
{
    static const char *const copies[] = {
        "connect('k9/Vw+2m&Qx7Lz')",      "?p=k9%2FVw%2B2m%26Qx7Lz&a", "?p=k9/Vw%2b2m%26Qx7Lz",
        "\"k9\\/Vw+2m\\u0026Qx7Lz\"",     "<a>k9/Vw+2m&amp;Qx7Lz</a>", "azkvVncrMm0mUXg3THo=",
        "Basic bWU6azkvVncrMm0mUXg3THo=", "YTprOS9WdysybSZReDdMeg",    "YWJjOms5L1Z3KzJtJlF4N0x6",
    };

    (void)state;
    assert_int_equal(find("a.py", copies[0]), 0);
    assert_int_equal(find(".env", "DB_PASSWORD=k9/Vw+2m&Qx7Lz"), 1);
    ef_finder_learn(&finder, &found);
    for (size_t i = 0; i < EF_COUNT(copies); i++) {
        assert_int_equal(find("a.py", copies[i]), 1);
        assert_string_equal(found.items->value, "k9/Vw+2m&Qx7Lz");
        assert_int_equal(found.items->reason, EF_SECRET_COPY);
    }
    assert_int_equal(find("a.py", "connect('k9/Vw+2m&Qx7L')"), 0);
}

static void a_password_that_is_a_word_has_no_copies(void **state)
{
    (void)state;
    assert_int_equal(find(".env", "DB_PASSWORD=elephants"), 1);
    ef_finder_learn(&finder, &found);
    assert_int_equal(find("zoo.md", "We have elephants."), 0);
}

static void base64_stays_base64_with_its_lines_and_all_else_that_it_held(void **state)
{
    EF_FREE char *stand_in = stand_in_for("A=ghp_" BODY);
    const char *model =
        "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\r\n  AA==";
    EF_FREE char *encoded = ef_base64_encode_like(
        "the first is ghp_" BODY ", and the second ghp_" BODY ".", model, strlen(model));
    EF_FREE char *expected = ef_format("the first is %s, and the second %s.", stand_in, stand_in);

    (void)state;
    assert_int_equal(find("a.txt", encoded), 2);

    EF_FREE char *decoded = ef_base64_decode_text(copy, strlen(copy));

    assert_string_equal(decoded, expected);
    assert_memory_equal(copy + 64, "\r\n  ", 4);
}

static void a_stand_in_keeps_a_providers_prefix_and_length(void **state)
{
    EF_FREE char *github = stand_in_for("A=ghp_" BODY);
    EF_FREE char *anthropic = stand_in_for("A=sk-ant-oat01-" BODY);

    (void)state;
    assert_memory_equal(github, "ghp_envfence", 12);
    assert_int_equal(strlen(github), 40);
    assert_memory_equal(anthropic, "sk-ant-oat01-envfence", 21);
    assert_true(ef_holds_stand_in(github, strlen(github)));
    assert_false(ef_holds_stand_in("envfence.policy", 15));
}

static void a_stand_in_follows_the_value_and_the_key_and_nothing_else(void **state)
{
    EF_FREE char *plain = stand_in_for("A_TOKEN=a1b2&c3d4");
    EF_FREE char *in_url = stand_in_for("B=https://me:a1b2%26c3d4@h.test");
    EF_FREE char *longer = stand_in_for("A_TOKEN=a1b2&c3d4" BODY);

    (void)state;
    key.bytes[31]++;

    EF_FREE char *other_user = stand_in_for("A_TOKEN=a1b2&c3d4");

    assert_string_equal(plain, in_url);
    assert_string_not_equal(plain, longer);
    assert_int_equal(strlen(plain), strlen(longer));
    assert_string_not_equal(plain, other_user);
}

static void an_encryption_key_and_its_copies_get_what_no_cipher_takes(void **state)
{
    EF_FREE char *stand_in = stand_in_for("ENCRYPTION_KEY=" BODY);

    (void)state;
    assert_int_equal(strlen(stand_in), 15);
    assert_non_null(strchr(stand_in, '.'));
    ef_finder_learn(&finder, &found);
    assert_int_equal(find("a.py", BODY), 1);
    assert_string_equal(copy, stand_in);
}

static void a_committed_secret_stays_in_the_copy(void **state)
{
    size_t size = 0;
    const char *text = "A_TOKEN=a1b2c3d4\nB_TOKEN=e5f6g7h8\n";

    (void)state;
    assert_int_equal(find(".env", text), 2);
    found.items[0].is_committed = true;

    EF_FREE char *partial = ef_copy_with_stand_ins(&key, text, strlen(text), &found, &size);

    assert_non_null(strstr(partial, "A_TOKEN=a1b2c3d4\nB_TOKEN=envfence"));
}

static void keys_leftovers_and_histories_are_secret_as_a_whole(void **state)
{
    static const char *const wholes[] = {
        ".env~", "#.env#", ".env.swp", "a.tfstate", ".zsh_history", "/h/.claude/projects/a/b.jsonl",
        "a.p12"};
    const char *pem = "-----BEGIN PRIVATE "
                      "KEY-----\n" BODY BODY "\n-----END PRIVATE KEY-----\n";
    EF_FREE char *setting = ef_format("KEY=\"%s\"", pem);

    (void)state;
    for (size_t i = 0; i < EF_COUNT(wholes); i++)
        assert_true(find(wholes[i], "A_TOKEN=" BODY) == 1 && found.is_whole);
    assert_true(find("deploy", pem) == 1 && found.is_whole);
    assert_true(find_bytes("a.db", "\0\1ghp_" BODY, 42) == 1 && found.is_whole);
    assert_true(find(".env", setting) == 1 && !found.is_whole);
    assert_true(find(".zsh_history", "ls\n") == 0 && !found.is_whole);
}

static void a_users_lines_extend_the_definition(void **state)
{
    const char *text = "a: acme_" BODY "\nshopPin: " BODY "x\nsort_token: " BODY "y\n";

    (void)state;
    assert_int_equal(find("a.yaml", text), 1);
    given("secret acme_*\nsuspect *_PIN\nharmless SORT_TOKEN\n");
    ef_definition_add(&finder.definition, &loaded.policy);
    assert_int_equal(find("a.yaml", text), 2);
    assert_int_equal(found.items[0].prefix_length, 5);
    assert_string_equal(found.items[1].name, "shopPin");
}

static void a_variable_is_judged_as_a_whole_and_by_its_parts(void **state)
{
    static const char *const cases[][3] = {
        {"DB_PASSWORD", "two words", "two words"},
        {"X", "Bearer ghp_" BODY, "ghp_" BODY},
        {"DATABASE_URL", "postgres://a:b7c8d9@db.test/x", "b7c8d9"},
        {"OPTIONS", "{\"apiKey\":\"" BODY "\"}", BODY},
        {"OPENAI_API_KEY", "test"},
        {"SORT_KEY", "created_at"},
        {"PWD", "/home/me/work"},
        {"PWD", "/w2/a b"},
        {"COMMIT", BODY},
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(cases); i++) {
        EF_AUTO(ef_secrets_clear)
        struct ef_secrets secrets = ef_find_in_variable(&finder, cases[i][0], cases[i][1]);

        assert_int_equal(secrets.count, cases[i][2] != NULL);
        if (cases[i][2])
            assert_string_equal(secrets.items->value, cases[i][2]);
    }
}

static double seconds_for(const char *piece, size_t size)
{
    EF_FREE char *text = ef_alloc(size + 1, 1);
    size_t length = strlen(piece);

    for (size_t i = 0; i < size; i++)
        text[i] = piece[i % length];

    clock_t start = clock();

    find(".env", text);
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

/* Sixteen times the text would take 256 times as long if some step were quadratic. */
static void the_time_is_linear_in_texts_that_repeat_one_piece(void **state)
{
    static const char *const pieces[] = {
        "token=",
        "token=\"",
        "token='a\n",
        "token: |\n ",
        "<token>",
        "<token ",
        "sk-",
        "://",
        "://a:b@",
        "token ",
        "a",
        " ",
        "\n",
        "%41",
        "\\",
        "-----BEGIN PRIVATE KEY-----",
        "-----BEGIN ",
        "A_TOKEN=a1b2c3d4 ",
        "k9/Vw+2m",
        "--token ",
        "name=",
        "token=${",
        "\"token\":\n",
        "token:&",
        "QUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFB////\n",
        "token=a\\\n",
        "token=<![CDATA[",
        "machine password ",
    };

    (void)state;
    assert_int_equal(find(".env", "PASS=k9/Vw+2mk9/Vw+2m"), 1);
    ef_finder_learn(&finder, &found);
    for (size_t i = 0; i < EF_COUNT(pieces); i++) {
        double small = seconds_for(pieces[i], 4 << 10);
        double large = seconds_for(pieces[i], 64 << 10);

        if (large > 64 * small + 0.02)
            fail_msg("'%s': %.3f s, and %.3f s for 16 times as much", pieces[i], small, large);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FINDER(a_secret_has_its_name_line_reason_and_plain_value),
        WITH_FINDER(a_value_is_the_same_in_utf16_and_invalid_utf8_is_no_obstacle),
        WITH_FINDER(a_known_value_is_found_in_source_however_it_is_spelled),
        WITH_FINDER(a_password_that_is_a_word_has_no_copies),
        WITH_FINDER(base64_stays_base64_with_its_lines_and_all_else_that_it_held),
        WITH_FINDER(a_stand_in_keeps_a_providers_prefix_and_length),
        WITH_FINDER(a_stand_in_follows_the_value_and_the_key_and_nothing_else),
        WITH_FINDER(an_encryption_key_and_its_copies_get_what_no_cipher_takes),
        WITH_FINDER(a_committed_secret_stays_in_the_copy),
        WITH_FINDER(keys_leftovers_and_histories_are_secret_as_a_whole),
        WITH_FINDER(a_users_lines_extend_the_definition),
        WITH_FINDER(a_variable_is_judged_as_a_whole_and_by_its_parts),
        WITH_FINDER(the_time_is_linear_in_texts_that_repeat_one_piece),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Which withheld names a seal keeps out, and how far a value is read. */
#include <stdlib.h>
#include <string.h>

#include "policy/load/withheld.h"
#include "policy/match.h"
#include "policy_support.h"

static void tokens_look_random_and_settings_do_not(void **state)
{
    static const char *const random[] = {"pl4nted-7f3a9c51e2", "/JalrXUtnFEMI/K7MDENG/bPxRfiCY",
                                         "0123456789012345678901234567", "Tr0ub4dor&3xK9",
                                         "3f2504e0-4f89-11d3-9a0c-0305e82c3301"};
    static const char *const plain[] = {
        "",
        "a1b2c3",
        "xterm-256color",
        "en_US.UTF-8:de_DE.UTF-8",
        "/tmp/ssh-XXa1B2c3D4/agent.17",
        "unix:path=/run/user/1000/bus,guid=3f2504e04f8911d39a0c0305e82c3301",
        "rs=0:di=01;34:*.7z=01;31:*.mp4=01;35:*.m4a=00;36:*.bz2=01;31",
        "10.0.0.1 50022 10.0.0.2 22"};

    (void)state;
    for (size_t i = 0; i < EF_COUNT(random); i++)
        assert_true(ef_value_looks_random(random[i]));
    for (size_t i = 0; i < EF_COUNT(plain); i++)
        assert_false(ef_value_looks_random(plain[i]));
}

static void only_a_seal_denies_withheld_secrets_and_only_those_that_no_rule_names(void **state)
{
    char *environment[] = {"BLAND=7f3a9c51e2b04d",
                           "A*=7f3a9c51e2b04d",
                           "URL=s_1",
                           "PLAIN=red",
                           "LISTED=7f3a9c51e2b04d",
                           "ALLOWED=7f3a9c51e2b04d",
                           "KEY=7f3a9c51e2b04d",
                           "7f3a9c51e2b04d",
                           NULL};

    (void)state;
    write_text("open.policy", "local * LISTED\nallow ALLOWED\ngrant KEY\nsecret s_*");
    write_text("closed.policy", "include ./open.policy\nseal");
    assert_int_equal(load_with("open.policy", (struct ef_load){.withholds = environment}), 0);
    assert_string_equal(for_insider("BLAND=x"), "passes");
    assert_int_equal(load_with("closed.policy", (struct ef_load){.withholds = environment}), 0);
    assert_string_equal(for_insider("BLAND=x"), "denied");
    assert_string_equal(for_insider("A*=x"), "denied");
    assert_string_equal(for_insider("URL=x"), "denied");
    assert_string_equal(for_insider("KEY=x"), "not-granted");
    assert_string_equal(for_insider("AB=x"), "passes");
    assert_string_equal(for_insider("PLAIN=x"), "passes");
    assert_string_equal(for_insider("LISTED=x"), "passes");
    assert_string_equal(for_insider("ALLOWED=x"), "passes");
    assert_null(strstr(dumped(), "7f3a"));
}

static void sealed_settles_an_ordinary_value_within_its_first_bytes(void **state)
{
    static const char *const entries[] = {"PATH=/", "COLOURS=rs=0:di=01", "ANYTHING=hello world"};

    (void)state;
    given("include agent sealed");
    for (size_t i = 0; i < EF_COUNT(entries); i++) {
        size_t position = ef_tables_feed(loaded.tables, ef_tables_size(loaded.tables),
                                         loaded.tables->start[EF_START_INSIDER],
                                         (const uint8_t *)entries[i], strlen(entries[i]));
        const union ef_verdict *verdict =
            ef_tables_verdict(loaded.tables, ef_tables_size(loaded.tables), position);

        assert_non_null(verdict);
        assert_int_equal(verdict->entry.next_pass, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(tokens_look_random_and_settings_do_not),
        IN_FOLDER(only_a_seal_denies_withheld_secrets_and_only_those_that_no_rule_names),
        IN_FOLDER(sealed_settles_an_ordinary_value_within_its_first_bytes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

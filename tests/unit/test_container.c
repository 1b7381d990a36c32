/* What a container asks for, from its config.json to the rules of its fence. */
#include "policy_support.h"

#include <string.h>

#include "base/json.h"
#include "container/container_request.h"
#include "policy/match.h"

static struct ef_error error;

/* Loads the policy of a container with these annotations and variables, as the daemon would. */
static int start(const char *annotations, const char *entries)
{
    EF_AUTO(ef_container_clear) struct ef_container container = {0};
    EF_FREE char *text =
        ef_format("{\"annotations\": {%s}, \"process\": {\"env\": [%s]}}", annotations, entries);
    json_auto_t *config = json_loads(text, 0, NULL);
    json_auto_t *request = NULL;
    int result = ef_container_request(config, "id", NULL, &request, &error);

    assert_non_null(config);
    if (result < 0 || !request)
        return result < 0 ? result : -ENODATA;
    result = ef_container_read(request, &container, &error);
    if (result < 0)
        return result;

    EF_FREE char *sent = ef_json_line(request);

    assert_null(strstr(sent, "pl4nted"));
    /* By its path, since root would not trust a file in /tmp that it loads by name. */
    return load_with(strcmp(container.policy, "mine") == 0 ? "mine.policy" : container.policy,
                     (struct ef_load){.container = &container});
}

static int start_with_grant(const char *policy, const char *grant)
{
    EF_FREE char *annotations =
        ef_format("\"envfence/policy\": \"%s\", \"envfence/grant\": \"%s\"", policy, grant);

    return start(annotations, "\"API_KEY=pl4nted\", \"AWS_SECRET=pl4nted\", \"OLD_KEY=pl4nted\"");
}

static void assert_grants(const char *names)
{
    EF_FREE char *joined = ef_strings_join(&loaded.policy.grants, " ");

    assert_string_equal(joined, names);
}

static void only_what_looks_secret_is_granted_and_all_else_comes_in(void **state)
{
    (void)state;
    assert_int_equal(start("", "\"API_KEY=pl4nted\""), -ENODATA);
    assert_int_equal(start("", "\"ENVFENCE_POLICY=container\", \"API_KEY=pl4nted\", \"A=1\", "
                               "\"DB_URL=pg://me:pl4nted@db\", \"DOCS_URL=https://docs\", "
                               "\"no entry\", \"db.password=pl4nted\", \"/etc/x_TOKEN=pl4nted\""),
                     0);
    assert_grants("API_KEY DB_URL db.password");
    assert_string_equal(for_outsider("LD_LIBRARY_PATH=/opt"), "passes");
    assert_string_equal(for_outsider("API_KEY=x"), "not-granted");
    assert_string_equal(for_outsider("OTHER_TOKEN=x"), "denied");
}

static void the_annotation_outranks_the_variable_and_a_grant_alone_means_the_preset(void **state)
{
    (void)state;
    assert_int_equal(start("\"envfence/policy\": \"base\"", "\"ENVFENCE_POLICY=agent\""), 0);
    assert_string_equal(loaded.policy.name, "base");
    assert_int_equal(start("", "\"ENVFENCE_POLICY=base\", \"ENVFENCE_POLICY=agent\""), 0);
    assert_string_equal(loaded.policy.name, "agent");
    assert_int_equal(start("", "\"ENVFENCE_GRANT=A\""), 0);
    assert_string_equal(loaded.policy.name, "container");
}

static void a_grant_takes_names_and_programs(void **state)
{
    (void)state;
    assert_int_equal(start_with_grant("container", " A,B ; C D to /x /y\\r\\nE under /z;"), 0);
    assert_grants("A API_KEY AWS_SECRET B OLD_KEY C D E");
    assert_non_null(strstr(dumped(), "grant D to /y"));
    assert_non_null(strstr(dumped(), "grant E under /z"));
}

static void no_grant_of_a_container_overrules_root(void **state)
{
    (void)state;
    write_text("mine.policy",
               "include container\ndeny AWS_*\nallow OLD_KEY\ngrant OWN to /bin/app\n");
    assert_int_equal(start_with_grant("mine", ""), 0);
    assert_grants("API_KEY OWN");
    assert_int_equal(start_with_grant("mine", "AWS_SECRET"), -EINVAL);
    assert_printed("its own rule for AWS_SECRET");
    assert_int_equal(start_with_grant("mine", "OWN under /bin/sh"), -EINVAL);
    assert_printed("its own rule for OWN");
    assert_int_equal(start_with_grant("agent", ""), 0);
    assert_grants("");
    assert_int_equal(start_with_grant("agent", "API_KEY"), -EINVAL);
    assert_printed("takes no grants");
}

static void a_pointer_to_an_identity_passes_and_a_key_in_its_place_does_not(void **state)
{
    (void)state;
    assert_int_equal(start_with_grant("container", ""), 0);
    assert_string_equal(for_insider("GOOGLE_APPLICATION_CREDENTIALS=/var/key"), "passes");
    assert_string_equal(for_insider("GOOGLE_APPLICATION_CREDENTIALS=key.json"), "passes");
    assert_string_equal(for_insider("GOOGLE_APPLICATION_CREDENTIALS={\"a\": 1}"), "value");
    assert_string_equal(for_insider("GOOGLE_APPLICATION_CREDENTIALS=eyJhIjogMX0="), "value");
    assert_string_equal(for_insider("AWS_CONTAINER_CREDENTIALS_FULL_URI=http://[::1]/v1"),
                        "passes");
    assert_string_equal(for_insider("AWS_CONTAINER_CREDENTIALS_FULL_URI=http://a:b@c/"), "value");
    assert_string_equal(for_insider("AWS_CONTAINER_AUTHORIZATION_TOKEN=x"), "denied");

    /* A container can still keep such a name to itself, and root can still deny it. */
    assert_int_equal(start_with_grant("container", "GOOGLE_APPLICATION_CREDENTIALS"), 0);
    assert_string_equal(for_insider("GOOGLE_APPLICATION_CREDENTIALS=/var/key"), "not-granted");
    write_text("mine.policy", "include container\ndeny AWS_*\n");
    assert_int_equal(start_with_grant("mine", ""), 0);
    assert_string_equal(for_insider("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=/v2"), "denied");
}

static void the_grant_of_a_path_yields_to_the_rules_of_root(void **state)
{
    (void)state;
    write_text("mine.policy", "include container\nhide /a\nmask /b/c\ngrant /b/d to /bin/app\n");
    assert_int_equal(start_with_grant("mine", "/a/key"), -EINVAL);
    assert_printed("its own rule for /a/key");
    assert_int_equal(start_with_grant("mine", "/b/d under /bin/sh"), -EINVAL);
    assert_int_equal(start_with_grant("mine", "/b"), 0);

    uint64_t own = 1ULL << ef_bit_find(&loaded.policy.grants, "/b");

    assert_int_equal(ef_tables_match_path(loaded.tables, "/b/key")->granted, own);
    assert_int_equal(ef_tables_match_path(loaded.tables, "/b/c")->granted & own, 0);
    assert_int_equal(ef_tables_match_path(loaded.tables, "/b/d")->granted & own, 0);
}

static void a_mistake_is_an_error_that_shows_no_value(void **state)
{
    static const char *const policies[] = {"", "./mine", "/tmp/a", "a.policy", "a b", "..", "a=b"};
    static const char *const grants[] = {"A=pl4nted", "A /bin/app",  "A to", "to /bin/app",
                                         "A to app",  "A to /bin/*", "A_*",  "~/.aws",
                                         "/run/*",    "/a=pl4nted",  "/a B"};

    (void)state;
    for (size_t i = 0; i < EF_COUNT(policies); i++) {
        assert_int_equal(start_with_grant(policies[i], ""), -EINVAL);
        assert_non_null(strstr(error.text, "must be one name"));
    }
    for (size_t i = 0; i < EF_COUNT(grants); i++) {
        assert_int_equal(start_with_grant("container", grants[i]), -EINVAL);
        assert_non_null(strstr(error.text, "in the container's grant"));
        assert_null(strstr(error.text, "pl4nted"));
    }
    assert_int_equal(start("\"envfence/polcy\": \"container\"", ""), -EINVAL);
    assert_int_equal(start("\"EnvFence.policy\": \"container\"", ""), -EINVAL);
    assert_int_equal(start("\"envfence/policy\": true", ""), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(only_what_looks_secret_is_granted_and_all_else_comes_in),
        IN_FOLDER(the_annotation_outranks_the_variable_and_a_grant_alone_means_the_preset),
        IN_FOLDER(a_grant_takes_names_and_programs),
        IN_FOLDER(no_grant_of_a_container_overrules_root),
        IN_FOLDER(a_pointer_to_an_identity_passes_and_a_key_in_its_place_does_not),
        IN_FOLDER(the_grant_of_a_path_yields_to_the_rules_of_root),
        IN_FOLDER(a_mistake_is_an_error_that_shows_no_value),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

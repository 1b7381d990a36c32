/* The verdicts of paths, against the plain evaluator of reference_paths.h. */
#include <stdlib.h>
#include <string.h>

#include "abi/paths.h"
#include "advice/access.h"
#include "policy/compile/compile.h"
#include "policy/match.h"
#include "policy_support.h"
#include "reference_paths.h"

#define TOP "/no-such-folder"

static struct path_rules roll_rules(unsigned *seed)
{
    struct path_rules rules = roll_path_rules(TOP, seed);
    EF_FREE char *text = NULL;
    FILE *stream = open_memstream(&text, &(size_t){0});

    write_path_rules(stream, &rules);
    fclose(stream);
    given(text);
    return rules;
}

static void files_and_sockets_are_open_to_whom_the_rules_say(void **state)
{
    size_t closed = 0;
    unsigned seed = 1;
    char path[48];

    (void)state;
    for (int round = 0; round < 300; round++) {
        struct path_rules rules = roll_rules(&seed);

        for (int i = 0; i < 60; i++) {
            roll_path(stpcpy(path, TOP), "abc", 4, &seed);
            if (i % 3 == 0)
                start_name_with_dot(path);

            EF_AUTO(ef_access_clear) struct ef_access access = ef_access_find(&loaded, path, i % 2);
            EF_FREE char *who = ef_access_describe(&access);

            if (strcmp(who, model_open_to(&rules, path, i % 2)) != 0)
                fail_msg("%s is open to %s under\n%s", path, who, dumped());
            if (!access.protection == model_protects(&rules, path))
                fail_msg("%s is wrongly protected, or not, under\n%s", path, dumped());
            closed += !access.is_open;
        }
    }
    assert_in_range(closed, 2000, 15000);
}

static void a_device_and_a_path_within_it_get_the_verdict_of_the_mounted_path(void **state)
{
    unsigned seed = 2;
    char lead[EF_DEVICE_LEAD_SIZE + 1] = "";
    char point[48], rest[48];
    size_t culprit = 0;

    (void)state;
    ef_path_write_device((uint8_t *)lead, 0x800003);
    for (int round = 0; round < 200; round++) {
        EF_FREE struct ef_tables *tables = NULL;
        struct ef_mount mount = {
            .device = 0x800003, .root = round % 2 ? "/" : "/@home", .point = point};

        roll_rules(&seed);
        roll_path(stpcpy(point, TOP), "ab", 2, &seed);
        assert_int_equal(
            ef_policy_compile(&loaded.policy, &(struct ef_mounts){&mount, 1}, &tables, &culprit),
            0);
        for (int i = 0; i < 50; i++) {
            roll_path(rest, "abc", 3, &seed);

            EF_FREE char *path = ef_format("%s%s", point, rest);
            EF_FREE char *within = ef_format("%s%s%s", lead, round % 2 ? "" : mount.root, rest);

            assert_ptr_equal(ef_tables_match_path(tables, within),
                             ef_tables_match_path(tables, path));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(files_and_sockets_are_open_to_whom_the_rules_say),
        IN_FOLDER(a_device_and_a_path_within_it_get_the_verdict_of_the_mounted_path),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/strings.h"
#include "policy/compile/compile.h"
#include "policy/image/format.h"
#include "policy/match.h"
#include "policy_support.h"

#define POLICY                                                                                     \
    "mode strip\nallow A B*=x\nlocal L\ndeny *_K\nrequire R\nset S=1\npin P=1\nprivate T\n"        \
    "grant G\ngrant H to /x\ngrant I under /y*"

static struct ef_error error;

static int decode(const void *bytes, size_t size)
{
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    /* An exact copy, so that the sanitizer sees a read past the end. */
    EF_FREE void *copy = memcpy(ef_alloc(size, 1), bytes, size);

    return ef_image_decode(copy, size, &image, &error);
}

static char *encode(const struct ef_image *image, size_t *size)
{
    void *bytes = NULL;

    ef_image_encode(image, &bytes, size);
    return bytes;
}

static int decode_loaded(void)
{
    size_t size = 0;
    EF_FREE char *bytes = encode(&loaded, &size);

    return decode(bytes, size);
}

static void assert_encodes_to(const struct ef_image *image, const char *bytes, size_t size)
{
    size_t other_size = 0;
    EF_FREE char *other = encode(image, &other_size);

    assert_int_equal(other_size, size);
    assert_memory_equal(other, bytes, size);
}

static union ef_verdict *verdict_of(enum ef_start start, const char *text)
{
    return first_verdict(loaded.tables, start, text);
}

/* Spoils one thing in a sound image, which then gets the right checksums. */
#define assert_rejected(change)                                                                    \
    do {                                                                                           \
        given(POLICY);                                                                             \
        assert_int_equal(decode_loaded(), 0);                                                      \
        (change);                                                                                  \
        assert_int_equal(decode_loaded(), -EBADMSG);                                               \
    } while (0)

static void an_image_is_the_same_compiled_again_decoded_or_recompiled_from_its_file(void **state)
{
    EF_AUTO(ef_image_clear) struct ef_image decoded = {0};
    size_t size = 0;

    (void)state;
    given(POLICY);

    EF_FREE char *bytes = encode(&loaded, &size);

    given(POLICY);
    assert_encodes_to(&loaded, bytes, size);
    assert_int_equal(ef_image_decode(bytes, size, &decoded, &error), 0);
    assert_encodes_to(&decoded, bytes, size);
    write_bytes("t.efc", bytes, size);
    assert_int_equal(load_with("t.efc", (struct ef_load){0}), 0);
    assert_encodes_to(&loaded, bytes, size);
}

static void every_cut_and_every_changed_byte_is_noticed(void **state)
{
    size_t size = 0;

    (void)state;
    given(POLICY);

    EF_FREE char *bytes = encode(&loaded, &size);
    EF_FREE char *longer = ef_copy(bytes, size);

    assert_int_equal(decode(longer, size + 1), -EBADMSG);
    for (size_t at = 0; at < size; at++) {
        assert_int_not_equal(decode(bytes, at), 0);
        bytes[at] ^= 1;
        assert_int_not_equal(decode(bytes, size), 0);
        bytes[at] ^= 1;
    }
}

static struct ef_sparse_state *first_sparse(void)
{
    struct ef_tables *tables = loaded.tables;

    assert_true(tables->sparse_states > 0);
    return (void *)&tables->cells[ef_tables_sparse_cell(tables, ef_tables_dense_states(tables))];
}

static void tables_that_would_lead_the_matcher_astray_are_rejected(void **state)
{
    (void)state;
    assert_rejected(loaded.tables->start[EF_START_PATH] = EF_POSITIONS_MAX);
    assert_rejected(loaded.tables->class_of['A'] = (uint8_t)loaded.tables->classes);
    assert_rejected(loaded.tables->cells[1] =
                        (uint16_t)(loaded.tables->states + loaded.tables->verdicts));
    assert_rejected(loaded.tables->cells[loaded.tables->class_of[0]] = 0);
    assert_rejected(loaded.tables->verdicts--);
    assert_rejected(loaded.tables->sparse_states = loaded.tables->states + 1);
    assert_rejected(first_sparse()->fallback = (uint16_t)ef_tables_dense_states(loaded.tables));
    assert_rejected(first_sparse()->targets[1] = EF_POSITIONS_MAX);
    assert_rejected((first_sparse()->classes[1] = 0, first_sparse()->targets[1] = 0));
    assert_rejected(loaded.tables->required = 3);
    assert_rejected(verdict_of(EF_START_PATH, "/x")->program.next_pass =
                        (uint16_t)(loaded.tables->states + loaded.tables->verdicts));
}

static void passes_that_lead_in_a_circle_come_to_an_end(void **state)
{
    (void)state;
    given("grant G to /x");
    verdict_of(EF_START_PATH, "/x")->program.next_pass = loaded.tables->start[EF_START_PATH];
    assert_int_equal(ef_tables_match_program(loaded.tables, "/x").to, 1);
}

/* An upgraded daemon takes over such tables as they are, without compiling their rules again. */
static void the_tables_of_release_0_1_0_keep_their_meaning(void **state)
{
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    EF_FREE char *bytes = NULL;
    size_t size = 0;

    (void)state;
    assert_int_equal(ef_file_read(AT_FDCWD, "tests/cli/fixtures/0.1.0/every.efc", EF_IMAGE_SIZE_MAX,
                                  &bytes, &size),
                     0);
    assert_int_equal(ef_image_decode(bytes, size, &image, &error), 0);
    assert_int_equal(ef_tables_match(image.tables, EF_START_INSIDER, "MAKEFLAGS=1").reason,
                     EF_REASON_NONE);
    assert_int_equal(ef_tables_match(image.tables, EF_START_OUTSIDER, "MAKEFLAGS=1").reason,
                     EF_REASON_NOT_ALLOWED);
    assert_int_equal(ef_tables_match_program(image.tables, "/usr/bin/deploy").to,
                     ef_bit(ef_bit_find(&image.policy.grants, "DEPLOY")));
    assert_int_equal(ef_tables_match_program(image.tables, "/a/node_modules/mcp/b").under,
                     ef_bit(ef_bit_find(&image.policy.grants, "MCP")));
    assert_int_equal(ef_tables_match_program(image.tables, "/a/node_modules/b").under, 0);
}

static void a_verdict_must_name_what_the_policy_has(void **state)
{
    (void)state;
    assert_rejected(verdict_of(EF_START_OUTSIDER, "X_K=")->entry.rule =
                        (uint16_t)loaded.policy.rule_count);
    assert_rejected(verdict_of(EF_START_OUTSIDER, "A=")->entry.reason = EF_REASON_MISSING);
    assert_rejected(verdict_of(EF_START_OUTSIDER, "G=")->entry.grant = 3);
    assert_rejected(verdict_of(EF_START_OUTSIDER, "G=")->entry.grant = EF_NO_BIT);
    assert_rejected(verdict_of(EF_START_OUTSIDER, "R=")->entry.required = 1);
    assert_rejected(verdict_of(EF_START_PATH, "/x")->program.under = 8);
}

static void rules_that_no_policy_could_hold_are_rejected(void **state)
{
    (void)state;
    assert_rejected(loaded.policy.mode = EF_MODE_COUNT);
    assert_rejected(loaded.policy.rules[0].keyword = EF_KEYWORD_COUNT);
    assert_rejected(loaded.policy.rules[0].keyword = EF_KEYWORD_PIN);
    assert_rejected(loaded.policy.rules[0].keyword = EF_KEYWORD_GRANT);
    assert_rejected(loaded.policy.rules[0].variable.name[0] = '\0');
    assert_rejected(loaded.policy.rules[0].variable.name[0] = '=');
    assert_rejected(loaded.policy.rules[0].variable.name[0] = '\\');
    assert_rejected(loaded.policy.grants.items[0][0] = 'H');
}

static void an_image_file_is_judged_by_its_rules_whatever_its_tables_say(void **state)
{
    size_t size = 0;

    (void)state;
    given(POLICY);
    verdict_of(EF_START_OUTSIDER, "OTHER=")->entry.reason = EF_REASON_NONE;

    EF_FREE char *bytes = encode(&loaded, &size);

    write_bytes("a.efc", bytes, size);
    given("include a.efc");
    assert_string_equal(for_outsider("OTHER="), "not-allowed");
    assert_int_equal(loaded.policy.mode, EF_MODE_STRIP);
}

static void another_layout_of_tables_is_refused_but_its_rules_are_read(void **state)
{
    size_t size = 0;

    (void)state;
    given(POLICY);

    EF_FREE char *bytes = encode(&loaded, &size);

    bytes[offsetof(struct ef_image_header, layout)]++;
    ef_image_seal(bytes);
    assert_int_equal(decode(bytes, size), -ENOTSUP);
    write_bytes("a.efc", bytes, size);
    given("include a.efc");
    assert_string_equal(for_outsider("A="), "passes");
}

static void grants_keep_their_bits_across_a_swap(void **state)
{
    EF_FREE struct ef_tables *recompiled = NULL;
    size_t culprit;

    (void)state;
    given("grant I Z");

    EF_AUTO(ef_image_clear) struct ef_image previous = loaded;

    loaded = (struct ef_image){0};
    given(POLICY);
    assert_int_equal(ef_image_inherit(&loaded, &previous.policy, &error), 0);
    assert_int_equal(verdict_of(EF_START_OUTSIDER, "I=")->entry.grant, 0);
    assert_string_equal(loaded.policy.grants.items[1], "Z");
    assert_string_equal(for_outsider("Z="), "not-allowed");
    assert_int_equal(verdict_of(EF_START_PATH, "/x")->program.to, 8);
    assert_int_equal(
        ef_policy_compile(&loaded.policy, &(struct ef_mounts){0}, &recompiled, &culprit), 0);
    assert_memory_equal(recompiled, loaded.tables, ef_tables_size(recompiled));
    assert_int_equal(decode_loaded(), 0);
}

static void a_swap_that_needs_too_many_bits_changes_nothing(void **state)
{
    EF_AUTO(ef_policy_clear) struct ef_policy previous = {0};

    (void)state;
    for (int i = 0; i < EF_GRANTS_MAX - 2; i++) {
        EF_FREE char *name = ef_format("N%d", i);

        ef_strings_add(&previous.grants, name);
    }
    given(POLICY);
    assert_int_equal(ef_image_inherit(&loaded, &previous, &error), -E2BIG);
    assert_int_equal(verdict_of(EF_START_OUTSIDER, "G=")->entry.grant, 0);
    given("grant G H");
    assert_int_equal(ef_image_inherit(&loaded, &previous, &error), 0);
    assert_int_equal(verdict_of(EF_START_OUTSIDER, "H=")->entry.grant, 63);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(an_image_is_the_same_compiled_again_decoded_or_recompiled_from_its_file),
        IN_FOLDER(every_cut_and_every_changed_byte_is_noticed),
        IN_FOLDER(tables_that_would_lead_the_matcher_astray_are_rejected),
        IN_FOLDER(passes_that_lead_in_a_circle_come_to_an_end),
        cmocka_unit_test(the_tables_of_release_0_1_0_keep_their_meaning),
        IN_FOLDER(a_verdict_must_name_what_the_policy_has),
        IN_FOLDER(rules_that_no_policy_could_hold_are_rejected),
        IN_FOLDER(an_image_file_is_judged_by_its_rules_whatever_its_tables_say),
        IN_FOLDER(another_layout_of_tables_is_refused_but_its_rules_are_read),
        IN_FOLDER(grants_keep_their_bits_across_a_swap),
        IN_FOLDER(a_swap_that_needs_too_many_bits_changes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

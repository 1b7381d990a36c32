#include <string.h>

#include "base/json.h"
#include "event/describe.h"
#include "event/json.h"
#include "event/record.h"
#include "event/summary.h"
#include "policy_support.h"

#define HEAD "{\"v\":1,\"time\":\"1970-01-01T00:00:01.000002Z\",\"kind\":"
#define CALLER                                                                                     \
    "\"action\":\"denied\",\"policy\":\"gate\",\"owner\":7,\"fence\":\"/ci\","                     \
    "\"cgroup\":\"/ci/job\",\"pid\":12,\"ppid\":11,\"uid\":1000,\"comm\":\"a\\\\x0a\","            \
    "\"caller\":\"holder\",\"program\":\"/bin/sh\""

/* The record has a name, a target, a signal, a path and a rule, whatever its kind. */
static struct ef_event *recorded(enum ef_kind kind, size_t cut)
{
    static const char text[] = "\0\0\2\1\3KEY/bin/sh/ci/job/p";
    struct ef_rule rule = {EF_KEYWORD_DENY, .variable.name = "KEY*", .file = "gate.policy",
                           .line = 3};
    const struct ef_policy policy = {.name = "gate", .rules = &rule, .rule_count = 1};
    struct {
        struct ef_record record;
        char text[sizeof(text)];
    } sample = {.record = {.kind = (uint8_t)kind,
                           .caller = EF_CALLER_HOLDER,
                           .time = 1000002000,
                           .owner = 7,
                           .pid = 12,
                           .ppid = 11,
                           .uid = 1000,
                           .target_pid = 5,
                           .omitted = 2,
                           .comm = "a\n",
                           .names_size = 8,
                           .program_size = 7,
                           .cgroup_size = 7,
                           .fence_size = 3,
                           .path_size = 2,
                           .detail = 3}};

    memcpy(sample.text, text, sizeof(text));
    return ef_event_from_record(&sample.record, sizeof(sample.record) + sizeof(text) - 1 - cut,
                                &policy, 0);
}

static struct ef_event *parsed(const char *line)
{
    json_auto_t *object = json_loads(line, 0, NULL);
    struct ef_event *event = NULL;
    struct ef_error error;

    assert_non_null(object);
    assert_int_equal(ef_event_from_json(object, &event, &error), 0);
    return event;
}

static void assert_forms(const struct ef_event *event, const char *json, const char *words)
{
    EF_FREE char *line = ef_event_to_line(event);
    EF_FREE char *description = ef_event_describe(event);

    line[strlen(line) - 1] = '\0';
    assert_string_equal(line, json);
    assert_string_equal(description, words);
}

static void a_record_has_the_fields_of_its_kind_in_the_released_order(void **state)
{
    static const char *const expected[][2] = {
        {HEAD "\"exec\"," CALLER ",\"names\":[{\"name\":\"KEY\",\"reason\":\"denied\","
              "\"rule\":\"gate.policy:3\",\"truncated\":true}],\"omitted\":2}",
         "denied exec of /bin/sh by a\\x0a[12]: KEY... (denied, gate.policy:3), and 2 more [gate "
         "on /ci]"},
        {HEAD "\"environ\"," CALLER ",\"target_pid\":5}",
         "denied access to the environ of PID 5 by a\\x0a[12] [gate on /ci]"},
        {HEAD "\"memory\"," CALLER ",\"target_pid\":5}",
         "denied access to the memory of PID 5 by a\\x0a[12] [gate on /ci]"},
        {HEAD "\"cgroup\"," CALLER "}",
         "denied move to another cgroup by a\\x0a[12] [gate on /ci]"},
    };

    (void)state;
    for (enum ef_kind kind = 0; kind < EF_COUNT(expected); kind++) {
        EF_EVENT struct ef_event *event = recorded(kind, 0);
        EF_EVENT struct ef_event *again = parsed(expected[kind][0]);

        assert_forms(event, expected[kind][0], expected[kind][1]);
        assert_forms(again, expected[kind][0], expected[kind][1]);
    }
}

static void a_row_alone_gives_a_kind_its_fields_and_words(void **state)
{
    const struct ef_kind_info row = {
        .name = "new",
        .fields = EF_FIELD_TARGET_PID | EF_FIELD_SIGNAL | EF_FIELD_PATH,
        .line = "signal {signal} to {target} at {path}",
    };
    EF_EVENT struct ef_event *event = recorded(EF_KIND_CGROUP, 0);

    (void)state;
    event->kind = &row;
    event->signal = 3;
    assert_forms(event, HEAD "\"new\"," CALLER ",\"target_pid\":5,\"signal\":3,\"path\":\"/p\"}",
                 "denied signal 3 to PID 5 at /p by a\\x0a[12] [gate on /ci]");
}

static void each_row_has_the_texts_that_its_readers_need(void **state)
{
    (void)state;
    for (enum ef_kind kind = 0; kind < EF_KIND_COUNT; kind++) {
        const struct ef_kind_info *row = ef_kind_info(kind);
        EF_EVENT struct ef_event *event = recorded(kind, 0);
        EF_FREE char *line = ef_event_describe(event);
        EF_FREE char *headline = ef_event_phrase(event, row->headline, NULL);
        EF_EVENT struct ef_event *copy = ef_event_copy(event);
        json_auto_t *written = ef_event_to_json(event);
        json_auto_t *rewritten = ef_event_to_json(copy);

        assert_true(json_equal(written, rewritten));
        assert_ptr_equal(ef_kind_find(row->name), row);
        assert_true((row->fields & EF_FIELD_NAMES) || row->attempt);
        /* `why` explains a file by its cause. */
        assert_true((row->fields & (EF_FIELD_NAMES | EF_FIELD_OPERATION)) || row->explanation);
        assert_null(strchr(line, '{'));
        assert_null(strchr(headline, '{'));
    }
}

static void a_record_that_is_not_whole_is_no_event(void **state)
{
    (void)state;
    assert_null(recorded(EF_KIND_EXEC, 1));
    assert_null(recorded(EF_KIND_COUNT, 0));
}

static void an_unknown_word_is_an_error_that_names_its_field(void **state)
{
    static const char *const lines[][2] = {
        {HEAD "\"odd\"," CALLER "}", "\"kind\""},
        {HEAD "\"core\",\"action\":\"odd\",\"caller\":\"insider\"}", "\"action\""},
        {HEAD "\"core\",\"action\":\"denied\",\"caller\":\"odd\"}", "\"caller\""},
        {HEAD "\"exec\"," CALLER ",\"names\":[{\"name\":\"A\",\"reason\":\"odd\"}]}", "\"reason\""},
        {HEAD "\"file\"," CALLER ",\"operation\":\"odd\"}", "\"operation\""},
        {HEAD "\"file\"," CALLER ",\"operation\":\"read\",\"cause\":\"odd\"}", "\"cause\""},
    };

    (void)state;
    for (size_t i = 0; i < EF_COUNT(lines); i++) {
        json_auto_t *object = json_loads(lines[i][0], 0, NULL);
        struct ef_event *event = NULL;
        struct ef_error error;

        assert_int_equal(ef_event_from_json(object, &event, &error), -EINVAL);
        assert_null(event);
        assert_non_null(strstr(error.text, lines[i][1]));
    }
}

static void skipped_checks_are_neither_violations_nor_losses(void **state)
{
    EF_EVENT struct ef_event *skipped = ef_event_skipped(3);
    EF_EVENT struct ef_event *lost =
        ef_event_lost(&(struct ef_fence_label){.policy = "gate", .owner = 7, .path = "/ci"}, 1);
    EF_AUTO(ef_summary_clear) struct ef_summary summary = {0};
    char text[256] = "";
    FILE *out = fmemopen(text, sizeof(text), "w");

    (void)state;
    skipped->time = lost->time = "1970-01-01T00:00:01.000002Z";
    assert_forms(skipped, HEAD "\"skipped\",\"count\":3}",
                 "the kernel skipped 3 checks, which may have let something through");
    assert_forms(lost,
                 HEAD "\"lost\",\"policy\":\"gate\",\"owner\":7,\"fence\":\"/ci\",\"count\":1}",
                 "lost 1 event [gate on /ci]");
    assert_int_equal(ef_event_weight(skipped), 0);
    ef_summary_add(lost, &summary);
    ef_summary_add(skipped, &summary);
    ef_summary_add(lost, &summary);
    ef_summary_print(&summary, out, "", SIZE_MAX);
    ef_summary_print_json(&summary, out);
    fclose(out);
    assert_string_equal(text,
                        "    2  events were lost\n    3  checks were skipped by the kernel\n"
                        "{\"kind\":\"lost\",\"count\":2}\n{\"kind\":\"skipped\",\"count\":3}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_has_the_fields_of_its_kind_in_the_released_order),
        cmocka_unit_test(a_row_alone_gives_a_kind_its_fields_and_words),
        cmocka_unit_test(each_row_has_the_texts_that_its_readers_need),
        cmocka_unit_test(a_record_that_is_not_whole_is_no_event),
        cmocka_unit_test(an_unknown_word_is_an_error_that_names_its_field),
        cmocka_unit_test(skipped_checks_are_neither_violations_nor_losses),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

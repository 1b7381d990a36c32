#include "cli/check/paths.h"

#include <stdio.h>

#include "base/json.h"

/* Returns its entry in the JSON. */
static json_t *judge(const struct ef_image *image, struct ef_survey *survey, const char *given,
                     bool is_socket, bool is_entitled)
{
    EF_AUTO(ef_access_clear) struct ef_access access = ef_access_find(image, given, is_socket);
    EF_FREE char *location = access.rule ? ef_rule_location(access.rule) : NULL;
    enum ef_outcome outcome = ef_survey_foretell(survey, &access);
    EF_FREE char *who = outcome == EF_OUTCOME_OPEN   ? ef_strdup("every tool")
                        : outcome == EF_OUTCOME_COPY ? ef_strdup("tools, as a copy")
                                                     : ef_access_describe(&access);
    bool is_for_holders = access.verdict.granted || access.verdict.mask == EF_MASKED_FROM_TOOLS;
    bool violates = outcome != EF_OUTCOME_OPEN && !(is_entitled && is_for_holders);
    const char *reason = access.verdict.access == EF_PATH_SEALED ? ef_reason_name(EF_REASON_DENIED)
                         : access.verdict.granted ? ef_reason_name(EF_REASON_NOT_GRANTED)
                         : access.verdict.mask    ? "masked"
                                                  : "hidden";

    const struct ef_rule *protection = access.protection;
    EF_FREE char *protecting = protection ? ef_rule_location(protection) : NULL;
    bool is_from_tools = protection && protection->path.from_tools;

    return json_pack("{s:o, s:s, s:s*, s:o*, s:s, s:s*, s:o*}", "path", ef_json_text(access.path),
                     "verdict", violates ? "violation" : "passes", "reason",
                     violates ? reason : NULL, "rule", location ? ef_json_text(location) : NULL,
                     "open_to", who, "protected_from",
                     protection ? is_from_tools ? "tools" : "everybody" : NULL, "protected_by",
                     protecting ? ef_json_text(protecting) : NULL);
}

static void print_table(const json_t *rows)
{
    const json_t *row = NULL;
    size_t index = 0;

    printf("%-11s  %-20s  %-20s  PATH\n", "VERDICT", "RULE", "OPEN TO");
    json_array_foreach (rows, index, row) {
        const char *reason = ef_json_string(row, "reason");
        const char *rule = ef_json_string(row, "rule");
        const char *from = ef_json_string(row, "protected_from");

        printf("%-11s  %-20s  %-20s  %s", *reason ? reason : "passes", *rule ? rule : "-",
               ef_json_string(row, "open_to"), ef_json_string(row, "path"));
        if (*from)
            printf("  (protected from %s by %s)", from, ef_json_string(row, "protected_by"));
        putchar('\n');
    }
}

int ef_check_paths(const struct ef_call *call, const struct ef_image *image,
                   struct ef_survey *survey)
{
    json_auto_t *rows = json_array();
    json_int_t violations = 0;

    if (call->operands[1] || ef_call_has(call, "pid") || ef_call_has(call, "env0") ||
        ef_call_has(call, "env-file"))
        return ef_call_reject(call, "judge either paths or an environment");
    for (int is_socket = 0; is_socket <= 1; is_socket++) {
        const struct ef_strings *given = ef_call_values(call, is_socket ? "socket" : "path");

        for (size_t i = 0; i < given->count; i++) {
            json_t *row =
                judge(image, survey, given->items[i], is_socket, ef_call_has(call, "entitled"));

            json_array_append_new(rows, row);
            violations += json_object_get(row, "reason") != NULL;
        }
    }
    if (ef_call_has(call, "json")) {
        json_auto_t *object = json_pack(
            "{s:i, s:o, s:s, s:I, s:O}", "v", 1, "policy", ef_json_text(image->policy.name), "mode",
            ef_mode_name(image->policy.mode), "violations", violations, "paths", rows);

        ef_json_print(object, stdout);
    } else {
        print_table(rows);
    }
    return violations > 0 ? EF_EXIT_FAILED : EF_EXIT_OK;
}

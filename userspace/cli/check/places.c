#include "cli/check/places.h"

#include <stdio.h>

#include "base/json.h"
#include "policy/places.h"

/* Returns its entry in the JSON. */
static json_t *judge(const struct ef_image *image, const char *given, bool is_socket,
                     bool is_entitled)
{
    EF_AUTO(ef_access_clear) struct ef_access access = ef_access_find(image, given, is_socket);
    EF_FREE char *place =
        access.rule ? ef_format("%s:%u", access.rule->file, access.rule->line) : NULL;
    EF_FREE char *who = ef_access_describe(&access);
    bool violates = !access.is_open && !(is_entitled && access.verdict.granted);
    const char *reason = access.verdict.access == EF_PATH_SEALED ? ef_reason_name(EF_REASON_DENIED)
                         : access.verdict.granted ? ef_reason_name(EF_REASON_NOT_GRANTED)
                                                  : "hidden";

    const struct ef_rule *protection = access.protection;
    EF_FREE char *protecting =
        protection ? ef_format("%s:%u", protection->file, protection->line) : NULL;
    bool is_from_tools =
        protection && protection->keyword == EF_KEYWORD_PROTECT && protection->value;

    return json_pack("{s:o, s:s, s:s*, s:o*, s:s, s:s*, s:o*}", "path", ef_json_text(access.path),
                     "verdict", violates ? "violation" : "passes", "reason",
                     violates ? reason : NULL, "rule", place ? ef_json_text(place) : NULL,
                     "open_to", who, "protected_from",
                     protection ? is_from_tools ? "tools" : "everybody" : NULL, "protected_by",
                     protecting ? ef_json_text(protecting) : NULL);
}

static void print_table(const json_t *places)
{
    const json_t *place = NULL;
    size_t index = 0;

    printf("%-11s  %-20s  %-20s  PATH\n", "VERDICT", "RULE", "OPEN TO");
    json_array_foreach (places, index, place) {
        const char *reason = ef_json_string(place, "reason");
        const char *rule = ef_json_string(place, "rule");
        const char *from = ef_json_string(place, "protected_from");

        printf("%-11s  %-20s  %-20s  %s", *reason ? reason : "passes", *rule ? rule : "-",
               ef_json_string(place, "open_to"), ef_json_string(place, "path"));
        if (*from)
            printf("  (protected from %s by %s)", from, ef_json_string(place, "protected_by"));
        putchar('\n');
    }
}

int ef_check_places(const struct ef_call *call, const struct ef_image *image)
{
    json_auto_t *places = json_array();
    json_int_t violations = 0;

    if (call->operands[1] || ef_call_has(call, "pid") || ef_call_has(call, "env0") ||
        ef_call_has(call, "env-file"))
        return ef_call_reject(call, "judge either paths or an environment");
    for (int is_socket = 0; is_socket <= 1; is_socket++) {
        const struct ef_strings *given = ef_call_values(call, is_socket ? "socket" : "path");

        for (size_t i = 0; i < given->count; i++) {
            json_t *place = judge(image, given->items[i], is_socket, ef_call_has(call, "entitled"));

            json_array_append_new(places, place);
            violations += json_object_get(place, "reason") != NULL;
        }
    }
    if (ef_call_has(call, "json")) {
        json_auto_t *object = json_pack(
            "{s:i, s:o, s:s, s:I, s:O}", "v", 1, "policy", ef_json_text(image->policy.name), "mode",
            ef_mode_name(image->policy.mode), "violations", violations, "paths", places);

        json_dumpf(object, stdout, JSON_COMPACT);
        putchar('\n');
    } else {
        print_table(places);
    }
    return violations > 0 ? EF_EXIT_FAILED : EF_EXIT_OK;
}

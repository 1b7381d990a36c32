#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/colour.h"
#include "base/escape.h"
#include "base/strings.h"
#include "cli/check/input.h"
#include "cli/check/paths.h"
#include "policy/load/load.h"
#include "policy/match.h"
#include "secrets/plain_settings.h"

#define NAME_COLUMN_MAX 40

/* Its strings are escaped. */
struct finding {
    char *name;   /* NULL for a malformed entry, any byte of which may be a secret */
    char *rule;   /* FILE:LINE, or NULL */
    size_t entry; /* its position in the input, from 1; 0 for a missing name */
    enum ef_reason reason;
};

struct report {
    const struct ef_image *image;
    bool insider;
    bool by_value; /* the policy judges values, and the exec is no holder's */
    struct finding *findings;
    size_t count;
    size_t violations;
};

static void report_clear(struct report *report)
{
    for (size_t i = 0; i < report->count; i++) {
        free(report->findings[i].name);
        free(report->findings[i].rule);
    }
    free(report->findings);
}

static void add_finding(struct report *report, size_t entry, const char *text,
                        enum ef_reason reason, const struct ef_rule *rule)
{
    EF_FREE char *file = rule ? ef_escape_text(rule->file) : NULL;

    *EF_APPEND(report->findings, report->count) = (struct finding){
        .name = reason == EF_REASON_MALFORMED ? NULL : ef_escape(text, strcspn(text, "=")),
        .rule = rule ? ef_format("%s:%u", file, rule->line) : NULL,
        .entry = entry,
        .reason = reason,
    };
    report->violations += reason != EF_REASON_NONE;
}

/* `run` adds a rule for each variable that is plainly a setting. */
static struct ef_entry_verdict match(const struct report *report, const char *entry)
{
    const struct ef_tables *tables = report->image->tables;
    EF_FREE char *name = ef_copy(entry, strcspn(entry, "="));

    if (report->insider)
        return report->by_value ? ef_tables_match_for_tool(tables, entry)
                                : ef_tables_match(tables, EF_START_INSIDER, entry);

    struct ef_entry_verdict verdict = ef_tables_match(tables, EF_START_OUTSIDER, entry);

    if (report->by_value && verdict.reason == EF_REASON_NOT_ALLOWED &&
        ef_variable_is_setting(name, entry + strlen(name) + 1))
        verdict.reason = EF_REASON_NONE;
    return verdict;
}

static void judge(struct report *report, const struct ef_strings *entries, uint64_t entitled)
{
    const struct ef_policy *policy = &report->image->policy;
    const struct ef_tables *tables = report->image->tables;
    struct ef_tally tally = {0};

    for (size_t i = 0; i < entries->count; i++) {
        const char *entry = entries->items[i];
        const struct ef_entry_verdict verdict = match(report, entry);
        enum ef_reason reason =
            ef_tally_add(&tally, &verdict, entitled, policy->mode == EF_MODE_STRIP);
        bool ignored = reason == EF_REASON_NONE && !strchr(entry, '=');

        if (!ignored)
            add_finding(report, i + 1, entry, reason,
                        ef_policy_explain(policy, &verdict, entry, report->insider));
    }
    for (size_t bit = 0; bit < policy->required.count; bit++) {
        const char *name = policy->required.items[bit];

        if (ef_tally_missing(&tally, tables) & ef_bit((uint8_t)bit))
            add_finding(report, 0, name, EF_REASON_MISSING,
                        ef_policy_find(policy, EF_KEYWORD_REQUIRE, name));
    }
}

static int count_characters(const char *text)
{
    int count = 0;

    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static char *label_of(const struct finding *finding)
{
    return finding->name ? ef_strdup(finding->name) : ef_format("(entry %zu)", finding->entry);
}

static void print_table(const struct report *report)
{
    const char *reset = ef_colour(stdout, EF_COLOUR_RESET);
    const char *colours[] = {ef_colour(stdout, EF_COLOUR_GREEN), ef_colour(stdout, EF_COLOUR_RED)};
    EF_FREE char *policy = ef_escape_text(report->image->policy.name);
    int width = (int)strlen("NAME");

    for (size_t i = 0; i < report->count; i++) {
        EF_FREE char *label = label_of(&report->findings[i]);

        if (count_characters(label) > width && count_characters(label) <= NAME_COLUMN_MAX)
            width = count_characters(label);
    }
    printf("%-*s  %-11s  RULE\n", width, "NAME", "VERDICT");
    for (size_t i = 0; i < report->count; i++) {
        const struct finding *finding = &report->findings[i];
        bool violates = finding->reason != EF_REASON_NONE;
        EF_FREE char *label = label_of(finding);
        int padding = width - count_characters(label);
        const char *no_rule = finding->name ? "-" : "(not NAME=VALUE)";

        printf("%s%*s  %s%-11s%s  %s\n", label, padding > 0 ? padding : 0, "", colours[violates],
               violates ? ef_reason_name(finding->reason) : "passes", reset,
               finding->rule ? finding->rule : no_rule);
    }
    printf("\n%zu violation%s of %s (mode %s), for an %s's exec.\n", report->violations,
           report->violations == 1 ? "" : "s", policy, ef_mode_name(report->image->policy.mode),
           report->insider ? "insider" : "outsider");
}

static int print_json(const struct report *report)
{
    EF_FREE char *policy = ef_escape_text(report->image->policy.name);
    json_t *names = json_array();
    int failed = 0;

    for (size_t i = 0; i < report->count; i++) {
        const struct finding *finding = &report->findings[i];
        bool violates = finding->reason != EF_REASON_NONE;

        failed |= json_array_append_new(
            names,
            json_pack("{s:s?, s:s, s:s*, s:s*, s:o*}", "name", finding->name, "verdict",
                      violates ? "violation" : "passes", "reason",
                      violates ? ef_reason_name(finding->reason) : NULL, "rule", finding->rule,
                      "entry", finding->name ? NULL : json_integer((json_int_t)finding->entry)));
    }

    json_auto_t *object = json_pack("{s:i, s:s, s:s, s:s, s:I, s:o}", "v", 1, "policy", policy,
                                    "mode", ef_mode_name(report->image->policy.mode), "caller",
                                    report->insider ? "insider" : "outsider", "violations",
                                    (json_int_t)report->violations, "names", names);
    EF_FREE char *text = failed ? NULL : json_dumps(object, JSON_COMPACT);

    if (!text) {
        ef_say("out of memory");
        return -ENOMEM;
    }
    puts(text);
    return 0;
}

static int run_check(const struct ef_call *call)
{
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings entries = {0};
    EF_AUTO(report_clear)
    struct report report = {.image = &image,
                            .insider = ef_call_has(call, "insider") || ef_call_has(call, "holder")};
    EF_AUTO(ef_survey_clear) struct ef_survey survey = {0};
    struct ef_load load = {
        .policies = &(struct ef_strings){.items = call->operands, .count = 1},
        .subject = EF_SUBJECT_CALLER,
        .diagnostics = stderr,
    };

    if (strchr(call->operands[0], '=') && access(call->operands[0], F_OK) < 0)
        return ef_call_reject(call, "the policy comes first, before any NAME=VALUE");
    if (ef_call_has(call, "path")) {
        load.search = ef_survey_run;
        load.search_context = &survey;
    }
    if (ef_image_load(&load, &image) < 0)
        return EF_EXIT_USAGE;
    if (ef_call_has(call, "path") || ef_call_has(call, "socket"))
        return ef_check_paths(call, &image, &survey);

    report.by_value = ef_policy_judges_values(&image.policy) &&
                      image.policy.mode != EF_MODE_ENFORCE && !ef_call_has(call, "holder") &&
                      !(report.insider && ef_call_has(call, "entitled"));

    int status = ef_check_read_entries(
        call, image.tables, report.insider ? EF_START_INSIDER : EF_START_OUTSIDER, &entries);

    if (status != EF_EXIT_OK)
        return status;
    judge(&report, &entries, ef_call_has(call, "entitled") ? UINT64_MAX : 0);
    if (!ef_call_has(call, "json"))
        print_table(&report);
    else if (print_json(&report) < 0)
        return EF_EXIT_FAILED;
    return report.violations > 0 ? EF_EXIT_FAILED : EF_EXIT_OK;
}

const struct ef_command ef_command_check = {
    .name = "check",
    .usage = "POLICY [NAME=VALUE...] [OPTION...]",
    .summary = "Judge an environment or a path as a fence would",
    .description = "Judges the given entries, or those that an option names, or else its own "
                   "environment. Prints each name with its verdict and rule, and never a value. "
                   "Needs no daemon and no privileges.\n\n"
                   "Exits with 1 if there is a violation, whatever the policy's mode.",
    .options =
        (const struct ef_option[]){
            {.name = "insider", .help = "judge an insider's exec, for which 'local' rules count"},
            {.name = "holder", .help = "the same for one that holds a grant, as an agent does"},
            {.name = "entitled", .help = "judge an exec that is entitled to every granted name"},
            {.name = "pid",
             .argument = "PID",
             .help = "judge what a running process was started with",
             .completion = EF_COMPLETE_PID},
            {.name = "env0",
             .argument = "FILE",
             .help = "judge NUL-separated entries, as 'env -0' writes them; - is standard input",
             .completion = EF_COMPLETE_FILE},
            {.name = "env-file",
             .argument = "FILE",
             .help = "judge a dotenv file or a systemd EnvironmentFile; - is standard input",
             .completion = EF_COMPLETE_FILE},
            {.name = "dialect",
             .argument = "READER",
             .help = "read the --env-file as dotenv or as systemd does",
             .completion = EF_COMPLETE_CHOICES,
             .choices = "dotenv systemd"},
            {.name = "path",
             .argument = "PATH",
             .help = "say who may open a file, and by which rule",
             .repeats = true,
             .completion = EF_COMPLETE_FILE},
            {.name = "socket",
             .argument = "PATH",
             .help = "judge a connection to a socket that was made outside",
             .repeats = true,
             .completion = EF_COMPLETE_FILE},
            {.name = "json", .help = "print one JSON object"},
            {0},
        },
    .min_operands = 1,
    .max_operands = EF_OPERANDS_ANY,
    .completion = EF_COMPLETE_POLICY,
    .run = run_check,
};

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "advice/access.h"
#include "base/colour.h"
#include "base/json.h"
#include "cli/framework/command.h"
#include "policy/load/load.h"
#include "policy/match.h"
#include "policy/names.h"
#include "policy/path_pattern.h"

struct scan {
    struct ef_image known;  /* what `sealed` takes for a secret */
    struct ef_image judged; /* the policy in question */
    struct ef_set paths;
    json_t *findings;
};

static void scan_clear(struct scan *scan)
{
    ef_image_clear(&scan->known);
    ef_image_clear(&scan->judged);
    ef_set_clear(&scan->paths);
    json_decref(scan->findings);
}

/* Under audit nothing is kept from anybody. */
static void add_finding(struct scan *scan, const char *kind, const char *name, bool is_open,
                        const char *who, const struct ef_rule *rule)
{
    EF_FREE char *location = rule ? ef_rule_location(rule) : NULL;

    is_open |= scan->judged.policy.mode == EF_MODE_AUDIT;
    json_array_append_new(scan->findings,
                          json_pack("{s:s, s:o, s:b, s:s, s:o*}", "kind", kind, "name",
                                    ef_json_text(name), "reachable", is_open, "open_to",
                                    is_open ? "every tool" : who, "rule",
                                    location && !is_open ? ef_json_text(location) : NULL));
}

/* A bare name is looked for in the working folder alone. */
static void add_stores(struct scan *scan, const char *pattern)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};
    struct stat file;

    ef_path_glob(pattern, &found);
    for (size_t i = 0; i < found.count; i++) {
        EF_AUTO(ef_access_clear)
        struct ef_access known = ef_access_find(&scan->known, found.items[i], false);
        EF_AUTO(ef_access_clear)
        struct ef_access access = ef_access_find(&scan->judged, found.items[i], false);
        EF_FREE char *who = ef_access_describe(&access);

        if (known.is_open || stat(known.path, &file) < 0 || !ef_set_add(&scan->paths, known.path))
            continue;
        add_finding(scan, S_ISDIR(file.st_mode) ? "folder" : "file", known.path, access.is_open,
                    who, access.rule);
    }
}

/* A tool has a variable if it comes in, and the command may pass it on. */
static void add_variable(struct scan *scan, const char *entry)
{
    const struct ef_image *image = &scan->judged;
    EF_FREE char *name = ef_copy(entry, strcspn(entry, "="));
    enum ef_reason known = ef_tables_match(scan->known.tables, EF_START_INSIDER, entry).reason;
    const struct ef_entry_verdict verdict =
        ef_tables_match(image->tables, EF_START_OUTSIDER, entry);
    const struct ef_rule *rule = ef_policy_explain(&image->policy, &verdict, entry, false);
    const char *who = "nobody";

    if (known == EF_REASON_MALFORMED || !strchr(entry, '=') || !entry[strlen(name) + 1] ||
        (known == EF_REASON_NONE && !ef_name_looks_secret(name)))
        return;
    if (verdict.reason == EF_REASON_NOT_GRANTED)
        who = rule->keyword == EF_KEYWORD_LEND ? "its borrowers" : "its holders";
    add_finding(scan, "variable", name, verdict.reason == EF_REASON_NONE, who, rule);
}

static void print_table(const struct scan *scan)
{
    json_auto_t *policy = ef_json_text(scan->judged.policy.name);
    const json_t *finding = NULL;
    size_t reachable = 0;
    size_t index = 0;

    printf("%-9s  %-8s  %-24s  NAME\n", "A TOOL", "KIND", "OPEN TO");
    json_array_foreach (scan->findings, index, finding) {
        bool is_open = json_is_true(json_object_get(finding, "reachable"));

        reachable += is_open;
        printf("%s%-9s%s  %-8s  %-24s  %s\n",
               ef_colour(stdout, is_open ? EF_COLOUR_RED : EF_COLOUR_GREEN),
               is_open ? "reaches" : "kept out", ef_colour(stdout, EF_COLOUR_RESET),
               ef_json_string(finding, "kind"), ef_json_string(finding, "open_to"),
               ef_json_string(finding, "name"));
    }
    printf("\nUnder %s, a tool could reach %zu of these %zu.\n", json_string_value(policy),
           reachable, json_array_size(scan->findings));
}

static int run_scan(const struct ef_call *call)
{
    EF_AUTO(scan_clear) struct scan scan = {.findings = json_array()};
    const struct ef_strings usual = {(char *[]){"agent", "sealed", NULL}, 2};
    const struct ef_strings given = {call->operands, call->operand_count};
    struct ef_load load = {.policies = &usual, .subject = EF_SUBJECT_CALLER, .diagnostics = stderr};

    if (ef_image_load(&load, &scan.known) < 0)
        return EF_EXIT_USAGE;
    load.policies = given.count > 0 ? &given : &usual;
    if (ef_image_load(&load, &scan.judged) < 0)
        return EF_EXIT_USAGE;
    for (size_t i = 0; i < scan.known.policy.rule_count; i++) {
        if (ef_rule_guards_path(&scan.known.policy.rules[i]))
            add_stores(&scan, scan.known.policy.rules[i].path.pattern);
    }
    for (char **entry = environ; *entry; entry++)
        add_variable(&scan, *entry);
    if (!ef_call_has(call, "json")) {
        print_table(&scan);
        return EF_EXIT_OK;
    }

    json_auto_t *object = json_pack("{s:i, s:o, s:O}", "v", 1, "policy",
                                    ef_json_text(scan.judged.policy.name), "found", scan.findings);

    json_dumpf(object, stdout, JSON_COMPACT);
    putchar('\n');
    return EF_EXIT_OK;
}

const struct ef_command ef_command_scan = {
    .name = "scan",
    .usage = "[POLICY...] [--json]",
    .summary = "List your secrets, and which of them a tool could reach",
    .description =
        "Looks for the well-known credential stores, for .env and its like in the working folder, "
        "and for secret-looking variables. Prints their names, and never a value or a file's "
        "content. POLICY defaults to 'agent' and 'sealed'. Needs no daemon.",
    .options =
        (const struct ef_option[]){
            {.name = "json", .help = "print one JSON object"},
            {0},
        },
    .max_operands = EF_OPERANDS_ANY,
    .completion = EF_COMPLETE_POLICY,
    .run = run_scan,
};

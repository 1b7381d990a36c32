#include <string.h>

#include "base/colour.h"
#include "base/json.h"
#include "cli/scan/report.h"
#include "secrets/gaps.h"

#define SECRETS_SHOWN 20 /* of one file */
#define PATHS_SHOWN 5    /* of one sort of gap */

struct tally {
    size_t rows;
    size_t reachable;
    size_t committed;
    size_t copies;
};

static bool is_set(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static void print_start(const json_t *finding)
{
    bool is_open = is_set(finding, "reachable");

    printf("%s%-11s%s  %-24s  %s", ef_colour(stdout, is_open ? EF_COLOUR_RED : EF_COLOUR_GREEN),
           is_open                       ? "the value"
           : is_set(finding, "stand_in") ? "a stand-in"
                                         : "a refusal",
           ef_colour(stdout, EF_COLOUR_RESET), ef_json_string(finding, "open_to"),
           ef_json_string(finding, "name"));
}

static void print_finding(const json_t *finding, struct tally *tally)
{
    const json_t *secrets = json_object_get(finding, "secrets");
    bool is_variable = strcmp(ef_json_string(finding, "kind"), "variable") == 0;
    size_t rows = is_variable || json_array_size(secrets) == 0 ? 1 : json_array_size(secrets);
    const json_t *secret = NULL;
    size_t index = 0;

    tally->rows += rows;
    tally->copies += !is_variable && is_set(finding, "stand_in");
    tally->reachable += is_set(finding, "reachable") ? rows : 0;
    if (is_variable || json_array_size(secrets) == 0) {
        print_start(finding);
        puts(is_variable ? " (variable)" : " (known store)");
        return;
    }
    json_array_foreach (secrets, index, secret) {
        const char *name = ef_json_string(secret, "name");

        tally->committed += is_set(secret, "committed");
        if (index >= SECRETS_SHOWN)
            continue;
        print_start(finding);
        printf(":%lld %s%s(%s%s)\n", ef_json_number(secret, "line"), name, *name ? " " : "",
               ef_json_string(secret, "reason"), is_set(secret, "committed") ? ", committed" : "");
    }
    if (rows > SECRETS_SHOWN) {
        print_start(finding);
        printf(" and %zu more there\n", rows - SECRETS_SHOWN);
    }
}

static void print_gap(const json_t *gaps, enum ef_gap sort)
{
    const json_t *gap = NULL;
    size_t index = 0;
    size_t count = 0;

    json_array_foreach (gaps, index, gap) {
        if (strcmp(ef_json_string(gap, "reason"), ef_gap_name(sort)) != 0)
            continue;
        if (count == 0)
            printf("  %s:\n", ef_gap_describe(sort));
        if (count++ < PATHS_SHOWN)
            printf("    %s\n", ef_json_string(gap, "path"));
    }
    if (count > PATHS_SHOWN)
        printf("    and %zu more, which --json lists\n", count - PATHS_SHOWN);
}

void ef_scan_print(const json_t *report)
{
    const json_t *found = json_object_get(report, "found");
    const json_t *finding = NULL;
    struct tally tally = {0};
    size_t index = 0;

    if (json_array_size(found) > 0)
        printf("%-11s  %-24s  SECRET\n", "A TOOL GETS", "OPEN TO");
    json_array_foreach (found, index, finding)
        print_finding(finding, &tally);
    if (tally.rows > 0)
        printf("\nUnder %s, a tool could reach %zu of these %zu.\n",
               ef_json_string(report, "policy"), tally.reachable, tally.rows);
    else
        puts("No secret was found in what was read.");
    if (tally.copies > 0 && *ef_json_string(report, "no_copies"))
        printf("Here %s, so a tool gets a refusal for each file that would have stand-ins.\n",
               ef_json_string(report, "no_copies"));
    if (tally.committed > 0)
        printf("git has committed %zu of them. No fence keeps those from a tool, so revoke any "
               "that is real.\n",
               tally.committed);
    printf("\nRead the environment and %lld file%s. Did not look at:\n",
           ef_json_number(report, "files_read"),
           ef_json_number(report, "files_read") == 1 ? "" : "s");
    for (enum ef_gap gap = 0; gap < EF_GAP_COUNT; gap++)
        print_gap(json_object_get(report, "not_searched"), gap);
    if (ef_json_number(report, "files_unread") > 0)
        printf("  programs, pictures and archives, and code and data in the home: %lld\n",
               ef_json_number(report, "files_unread"));
    puts("  git's history before HEAD, keyrings, and the rest of this host");
}

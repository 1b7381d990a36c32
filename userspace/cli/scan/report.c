#include "cli/scan/report.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "advice/access.h"
#include "base/descriptor.h"
#include "base/json.h"
#include "mask/mounter.h"
#include "mask/survey.h"
#include "policy/match.h"
#include "policy/path_pattern.h"
#include "secrets/copy.h"

struct report {
    const struct ef_image *judged;
    struct ef_survey *survey;
    struct ef_set paths;
    json_t *found;
};

/* Under audit nothing is kept from anybody. */
static json_t *add_finding(struct report *report, const char *kind, const char *name,
                           enum ef_outcome outcome, const char *who, const struct ef_rule *rule,
                           const struct ef_secrets *secrets)
{
    EF_FREE char *location = rule ? ef_rule_location(rule) : NULL;
    json_t *list = json_array();
    bool is_open = outcome == EF_OUTCOME_OPEN;

    for (size_t i = 0; secrets && i < secrets->count; i++) {
        const struct ef_secret *secret = &secrets->items[i];

        json_array_append_new(list, json_pack("{s:o*, s:I, s:s, s:b}", "name",
                                              secret->name ? ef_json_text(secret->name) : NULL,
                                              "line", (json_int_t)secret->line, "reason",
                                              ef_secret_reason_name(secret->reason), "committed",
                                              secret->is_committed));
        /* `git show` prints it, whatever closes the file. */
        is_open |= secret->is_committed;
    }
    is_open |= report->judged->policy.mode == EF_MODE_AUDIT;

    json_t *finding =
        json_pack("{s:s, s:o, s:b, s:b, s:s, s:o*, s:o}", "kind", kind, "name", ef_json_text(name),
                  "reachable", is_open, "stand_in", outcome == EF_OUTCOME_COPY && !is_open,
                  "open_to", is_open ? "every tool" : who, "rule",
                  location && !is_open ? ef_json_text(location) : NULL, "secrets", list);

    json_array_append_new(report->found, finding);
    return finding;
}

static void add_path(struct report *report, const char *path, const struct ef_secrets *secrets)
{
    EF_AUTO(ef_access_clear) struct ef_access access = ef_access_find(report->judged, path, false);
    EF_FREE char *who = ef_access_describe(&access);
    struct stat file;

    if (stat(access.path, &file) < 0 || !ef_set_add(&report->paths, access.path))
        return;

    enum ef_outcome outcome = ef_survey_foretell(report->survey, &access);

    /* A masked store has been read, so whatever it holds has a row already. */
    if (access.verdict.mask && (outcome == EF_OUTCOME_OPEN || S_ISDIR(file.st_mode)) && !secrets)
        return;

    json_t *finding = add_finding(report, S_ISDIR(file.st_mode) ? "folder" : "file", access.path,
                                  outcome, who, access.rule, secrets);

    if (secrets)
        json_object_set_new(finding, "whole", json_boolean(secrets->is_whole));
}

/* A store may hold what no reading shows, as a browser's profile does. A bare name is looked for in
 * the working folder. */
static void add_stores(struct report *report, const struct ef_image *known)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

    for (size_t i = 0; i < known->policy.rule_count; i++) {
        if (ef_rule_guards_path(&known->policy.rules[i]))
            ef_path_glob(known->policy.rules[i].path.pattern, &paths);
    }
    for (size_t i = 0; i < paths.count; i++) {
        EF_AUTO(ef_access_clear)
        struct ef_access access = ef_access_find(known, paths.items[i], false);

        if (!access.is_open)
            add_path(report, access.path, NULL);
    }
}

/* The command of `run` gets the real value of a granted name, which its tools then lack. */
static bool gets_stand_in(const struct report *report, const struct ef_found_variable *variable,
                          const struct ef_rule *rule)
{
    const struct ef_image *image = report->judged;
    size_t size = 0;
    EF_FREE char *value =
        ef_copy_with_stand_ins(&(struct ef_stand_in_key){0}, variable->value,
                               strlen(variable->value), &variable->secrets, &size);
    EF_FREE char *entry = ef_format("%s=%s", variable->name, value);

    return report->survey->has_run && !(rule && ef_keyword_is_grant(rule->keyword)) &&
           ef_tables_match(image->tables, EF_START_OUTSIDER, entry).reason == EF_REASON_NONE;
}

/* A tool has a variable if it comes in, and the command may pass it on. */
static void add_variable(struct report *report, const struct ef_found_variable *variable)
{
    const struct ef_image *image = report->judged;
    EF_FREE char *entry = ef_format("%s=%s", variable->name, variable->value);
    const struct ef_entry_verdict verdict =
        ef_tables_match(image->tables, EF_START_OUTSIDER, entry);
    const struct ef_rule *rule = ef_policy_explain(&image->policy, &verdict, entry, false);
    const char *who = "nobody";

    if (verdict.reason == EF_REASON_NOT_GRANTED)
        who = rule->keyword == EF_KEYWORD_LEND ? "its lend clients" : "its holders";
    add_finding(report, "variable", variable->name,
                verdict.reason == EF_REASON_NONE        ? EF_OUTCOME_OPEN
                : gets_stand_in(report, variable, rule) ? EF_OUTCOME_COPY
                                                        : EF_OUTCOME_CLOSED,
                who, rule, &variable->secrets);
}

static json_t *list_gaps(const struct ef_gaps *gaps)
{
    json_t *list = json_array();

    for (enum ef_gap gap = 0; gap < EF_GAP_COUNT; gap++) {
        for (size_t i = 0; i < gaps->paths[gap].list.count; i++)
            json_array_append_new(list, json_pack("{s:s, s:o}", "reason", ef_gap_name(gap), "path",
                                                  ef_json_text(gaps->paths[gap].list.items[i])));
    }
    return list;
}

/* `known` is the policy whose stores are listed whatever they hold. */
static json_t *make_report(const struct ef_secret_search *search, const struct ef_image *known,
                           const struct ef_image *judged, struct ef_survey *survey)
{
    struct ef_error trouble;
    EF_CLOSE int helper = ef_mounter_find_program(&trouble);
    struct report report = {.judged = judged, .survey = survey, .found = json_array()};
    const char *project = search->places.project;

    for (size_t i = 0; i < search->file_count; i++)
        add_path(&report, search->files[i].place->path, &search->files[i].secrets);
    add_stores(&report, known);
    for (size_t i = 0; i < search->variable_count; i++)
        add_variable(&report, &search->variables[i]);
    ef_set_clear(&report.paths);
    return json_pack("{s:i, s:o, s:o, s:o?, s:I, s:I, s:o, s:o*}", "v", 1, "policy",
                     ef_json_text(judged->policy.name), "found", report.found, "project",
                     project ? ef_json_text(project) : NULL, "files_read",
                     (json_int_t)search->files_read, "files_unread",
                     (json_int_t)search->gaps.unread_files, "not_searched",
                     list_gaps(&search->gaps), "no_copies",
                     survey->has_run && helper < 0 ? ef_json_message(trouble.text) : NULL);
}

json_t *ef_scan(struct ef_load load, bool is_quick, struct ef_image *judged)
{
    EF_AUTO(ef_secret_search_clear) struct ef_secret_search search = {.scope.is_quick = is_quick};
    EF_AUTO(ef_image_clear) struct ef_image known = {0};
    EF_AUTO(ef_survey_clear) struct ef_survey survey = {0};
    const struct ef_strings usual = {(char *[]){"agent", "sealed", NULL}, 2};

    load.search = ef_survey_run;
    load.search_context = &survey;
    load.subject = EF_SUBJECT_CALLER;
    load.diagnostics = stderr;
    if (ef_image_load(&load, judged) < 0 ||
        ef_image_load(&(struct ef_load){.policies = &usual,
                                        .subject = EF_SUBJECT_CALLER,
                                        .diagnostics = stderr},
                      &known) < 0)
        return NULL;
    /* A policy that guards less must not make the secrets fewer. */
    ef_definition_add(&search.finder.definition, &known.policy);
    ef_definition_add(&search.finder.definition, &judged->policy);
    search.scope.more = survey.search.scope.more;
    ef_secret_search_run(&search, environ);
    return make_report(&search, &known, judged, &survey);
}

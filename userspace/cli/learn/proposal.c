/*
 * The text of a learned policy. A name reaches a rule only through policy/syntax/format.h, and a
 * comment only escaped, so none can start a line or become a wildcard.
 */
#include <stdlib.h>
#include <string.h>

#include "advice/generalise.h"
#include "advice/remedy.h"
#include "automaton/pattern.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/strings.h"
#include "cli/learn/learn.h"
#include "policy/lint/escape_sockets.h"
#include "policy/match.h"
#include "policy/names.h"
#include "policy/syntax/format.h"

#define LINE_WIDTH 100

struct writer {
    struct ef_proposal *proposal;
    struct ef_observations *observations;
    const struct ef_image *image; /* of all that the file includes */
    json_t *patterns; /* how many names each pattern stands for; -1 once it is written */
    /* For each setter, an object whose keys are what to write, and whose values are comments. */
    json_t *words;
    json_t *lines;
};

static void clear_writer(struct writer *writer)
{
    json_decref(writer->patterns);
    json_decref(writer->words);
    json_decref(writer->lines);
}

static void file_under(json_t *groups, const char *setter, const char *text, const char *comment)
{
    if (!json_object_get(groups, setter))
        json_object_set_new(groups, setter, json_object());
    json_object_set_new(json_object_get(groups, setter), text, json_string(comment));
}

static struct ef_objection objection_to(const struct ef_image *image, const char *name,
                                        bool insider)
{
    const struct ef_entry_verdict verdict = ef_learn_judge(image, name, insider);

    return (struct ef_objection){
        .name = name,
        .reason = verdict.reason,
        .rule = verdict.rule == EF_NO_RULE ? NULL : &image->policy.rules[verdict.rule],
        .insider = insider,
    };
}

static bool is_beyond_additions(const struct ef_objection *objection)
{
    return objection->rule && ef_rule_rank(objection->rule) <= EF_RANK_EXACT_VALUE;
}

static char *location_of(const struct ef_rule *rule)
{
    EF_FREE char *file = ef_escape_text(rule->file);

    return ef_format("%s:%u", file, rule->line);
}

static void count_patterns(struct writer *writer)
{
    for (size_t i = 0; i < writer->observations->count; i++) {
        const struct ef_observed_name *observed = &writer->observations->names[i];
        bool certain = false;
        EF_FREE char *pattern =
            observed->setter ? ef_name_generalise(observed->name, &certain) : NULL;

        if (pattern)
            json_object_set_new(
                writer->patterns, pattern,
                json_integer(ef_json_number(writer->patterns, pattern) + (certain ? 2 : 1)));
    }
}

/* Returns false if the name is to be written as it is. */
static bool add_generalised(struct writer *writer, const struct ef_observed_name *observed)
{
    bool certain = false;
    EF_FREE char *pattern = ef_name_generalise(observed->name, &certain);
    long long weight = pattern ? ef_json_number(writer->patterns, pattern) : 0;

    if (weight > 1) {
        EF_FREE char *line = ef_rule_format(
            &(struct ef_rule){.keyword = EF_KEYWORD_LOCAL, .variable.name = pattern}, false);
        EF_FREE char *comment = ef_format("as in %s", observed->name);

        file_under(writer->lines, observed->setter, line, comment);
        json_object_set_new(writer->patterns, pattern, json_integer(-1));
    }
    return weight > 1 || weight < 0;
}

static void add_with_warning(struct writer *writer, const struct ef_observed_name *observed,
                             const char *line, const struct ef_rule *outranked)
{
    const char *danger = ef_name_danger(observed->name);
    EF_FREE char *location = outranked ? location_of(outranked) : NULL;
    EF_FREE char *comment =
        ef_format("WARNING: %s%s%s%s", danger ? danger : "", danger && location ? "; " : "",
                  location ? "overrides the deny at " : "", location ? location : "");

    file_under(writer->lines, observed->setter, line, comment);
    writer->proposal->warnings++;
}

/* The run was not audited against the included preset, so its rules on values were never tried. */
static const struct ef_rule *find_untried_deny(const struct writer *writer, const char *name)
{
    const struct ef_policy *policy = &writer->image->policy;

    for (size_t i = 0; writer->image != writer->proposal->start && i < policy->rule_count; i++) {
        const struct ef_rule *rule = &policy->rules[i];

        if (rule->variable.name && ef_rule_rank(rule) == EF_RANK_VALUE_DENY &&
            ef_pattern_matches(rule->variable.name, name) &&
            !ef_policy_find(&writer->proposal->start->policy, EF_KEYWORD_DENY, rule->variable.name))
            return rule;
    }
    return NULL;
}

/* Notes a name that a rule refuses. Under `strip`, removing a granted name is intended: no gap. */
static void add_conflict(struct writer *writer, const struct ef_observed_name *observed,
                         const struct ef_objection *objection)
{
    EF_FREE char *word = ef_name_show(observed->name);
    EF_FREE char *location = objection->rule ? location_of(objection->rule) : NULL;

    if (objection->reason == EF_REASON_NOT_GRANTED &&
        writer->proposal->start->policy.mode == EF_MODE_STRIP)
        ef_observations_remark(&writer->observations->notes,
                               "%s passed on the granted %s, which is stripped", observed->setter,
                               word);
    else
        ef_observations_remark(
            &writer->observations->gaps,
            "%s passed on %s against %s; `envfence why` explains such a violation",
            observed->setter, word, location ? location : "a rule about its value");
}

static void add_local(struct writer *writer, const struct ef_observed_name *observed)
{
    struct ef_objection objection = objection_to(writer->image, observed->name, true);
    const struct ef_rule *untried = find_untried_deny(writer, observed->name);

    if (untried && !is_beyond_additions(&objection)) {
        objection.reason = EF_REASON_VALUE;
        objection.rule = untried;
    }
    if (is_beyond_additions(&objection) ||
        (observed->refused_inside && writer->proposal->extends)) {
        add_conflict(writer, observed, &objection);
        return;
    }
    if (ef_learn_judge(writer->proposal->start, observed->name, true).reason == EF_REASON_NONE)
        return;

    EF_FREE char *line = ef_remedy_find(&objection).addition;
    EF_FREE char *word = ef_name_show(observed->name);

    if (!line) {
        ef_observations_remark(&writer->observations->gaps,
                               "%s set %s, which has no printable spelling", observed->setter,
                               word);
        return;
    }
    writer->proposal->local++;
    if (objection.rule || ef_name_danger(observed->name))
        add_with_warning(writer, observed, line, objection.rule);
    else if (objection.reason != EF_REASON_NONE && !add_generalised(writer, observed))
        file_under(writer->words, observed->setter, word, "");
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static struct ef_strings sorted_keys(json_t *object)
{
    struct ef_strings keys = {0};

    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        ef_strings_add(&keys, json_object_iter_key(at));
    if (keys.count > 0)
        qsort(keys.items, keys.count, sizeof(*keys.items), compare_texts);
    return keys;
}

static void print_commented(FILE *out, json_t *lines)
{
    EF_AUTO(ef_strings_clear) struct ef_strings keys = sorted_keys(lines);

    for (size_t i = 0; i < keys.count; i++) {
        const char *comment = ef_json_string(lines, keys.items[i]);

        fprintf(out, "%s%s%s\n", keys.items[i], *comment ? "  # " : "", comment);
    }
}

static void print_group(const struct writer *writer, const char *setter, FILE *out)
{
    EF_AUTO(ef_strings_clear)
    struct ef_strings words = sorted_keys(json_object_get(writer->words, setter));
    size_t column = 0;

    fprintf(out, "\n# Set by %s\n", setter);
    for (size_t i = 0; i < words.count; i++) {
        if (i == 0 || column + 1 + strlen(words.items[i]) > LINE_WIDTH) {
            fputs(i == 0 ? "local" : "\nlocal", out);
            column = strlen("local");
        }
        column += 1 + strlen(words.items[i]);
        fprintf(out, " %s%s", words.items[i], i + 1 == words.count ? "\n" : "");
    }
    print_commented(out, json_object_get(writer->lines, setter));
}

static void add_inherited(const struct writer *writer, const struct ef_observed_name *observed,
                          json_t *lines)
{
    struct ef_objection objection = objection_to(writer->image, observed->name, false);
    const char *danger = ef_name_danger(observed->name);
    bool grants = ef_name_looks_secret(observed->name) && !strchr(observed->name, '/');

    if (observed->refused_outside && writer->proposal->extends) {
        objection.reason = EF_REASON_VALUE;
        danger = "its value was refused, and may hold a password";
    }
    if (objection.reason == EF_REASON_NONE || objection.reason == EF_REASON_NOT_GRANTED)
        return;

    EF_FREE char *addition = ef_remedy_find(&objection).addition;
    EF_FREE char *word = ef_name_show(observed->name);
    EF_FREE char *comment = danger ? ef_format("WARNING: %s", danger) : ef_strdup("");
    EF_FREE char *line = NULL;

    if (!addition)
        line = ef_format("# (no printable spelling) %s", word);
    else if (is_beyond_additions(&objection))
        line = ef_format("# (a rule keeps it out by name) %s", word);
    else
        line = grants ? ef_format("# grant %s", word) : ef_format("# %s", addition);
    json_object_set_new(lines, line, json_string(comment));
}

static void print_inherited(const struct writer *writer, const struct ef_preset_choice *choice,
                            FILE *out)
{
    json_auto_t *lines = json_object();

    for (size_t i = 0; i < writer->observations->count; i++) {
        if (writer->observations->names[i].inherited)
            add_inherited(writer, &writer->observations->names[i], lines);
    }
    writer->proposal->inherited = json_object_size(lines);
    if (json_object_size(lines) == 0)
        return;
    fputs(
        "\n# Inherited from outside, and kept out as this file stands. Uncomment what the command\n"
        "# needs. For one that it also sets itself, write `local` instead.\n",
        out);
    for (size_t i = 0; i < choice->offers.count; i++)
        fprintf(out, "%s\n", choice->offers.items[i]);
    print_commented(out, lines);
}

static void print_head(const struct writer *writer, const struct ef_preset_choice *choice,
                       FILE *out)
{
    const struct ef_proposal *proposal = writer->proposal;
    const struct ef_observations *observations = writer->observations;

    fprintf(out, "# Proposed by `envfence learn` from %s. Review it before you rely on it.\n",
            proposal->subject);
    for (size_t i = 0; i < observations->notes.count; i++)
        fprintf(out, "# Note: %s.\n", observations->notes.items[i]);
    for (size_t i = 0; i < observations->gaps.count; i++)
        fprintf(out, "# INCOMPLETE: %s.\n", observations->gaps.items[i]);
    fputc('\n', out);
    if (!proposal->extends || proposal->start->policy.mode == EF_MODE_AUDIT)
        fputs("mode enforce\n", out);
    for (size_t i = 0; i < proposal->includes->count; i++)
        fprintf(out, "include %s\n", proposal->includes->items[i]);
    if (choice->included)
        fprintf(out,
                "include %s  # has names that were set inside, and lets none in from outside\n",
                choice->included);
}

/* Writes a `show` line for each socket, commented out where that would give secrets away. */
static void print_sockets(struct ef_proposal *proposal, const struct ef_observations *observations,
                          FILE *out)
{
    const char *socket = NULL;
    const json_t *unused = NULL;

    if (json_object_size(observations->sockets) > 0)
        fputs("\n# Sockets that were made outside, or are granted. Every tool gets whatever their "
              "servers hand out.\n",
              out);
    json_object_foreach (observations->sockets, socket, unused) {
        const struct ef_escape_socket *escape = ef_escape_socket_at(socket);
        EF_FREE char *line = ef_remedy_for_path(EF_KEYWORD_SHOW, socket);
        bool is_granted =
            ef_tables_match_path(proposal->start->tables, socket)->access == EF_PATH_GUARDED;

        if (escape)
            fprintf(out, "# %s  # WARNING: %s, which %s\n", line, escape->name, escape->danger);
        else if (is_granted)
            fprintf(out, "# %s  # WARNING: would undo its grant\n", line);
        else
            fprintf(out, "%s\n", line);
        proposal->warnings += escape || is_granted;
    }
}

/* Writes a line for each file, always commented out. */
static void print_files(struct ef_proposal *proposal, const struct ef_observations *observations,
                        FILE *out)
{
    const char *line = NULL;
    const json_t *unused = NULL;

    if (json_object_size(observations->files) > 0)
        fputs(
            "\n# Hidden or protected files that were used. A `show` gives one to every tool, and a "
            "`lend` to one program.\n",
            out);
    json_object_foreach (observations->files, line, unused) {
        fprintf(out, "# %s  # WARNING: may hold a secret, or run outside the fence\n", line);
        proposal->warnings++;
    }
}

void ef_proposal_write(struct ef_proposal *proposal, struct ef_observations *observations,
                       FILE *out)
{
    EF_AUTO(ef_preset_choice_clear) struct ef_preset_choice choice = {0};

    ef_preset_choice_find(&choice, proposal, observations);

    EF_AUTO(clear_writer)
    struct writer writer = {
        proposal,      observations,  choice.included ? &choice.image : proposal->start,
        json_object(), json_object(), json_object()};
    json_auto_t *setters = json_object();

    count_patterns(&writer);
    for (size_t i = 0; i < observations->count; i++) {
        if (observations->names[i].setter)
            add_local(&writer, &observations->names[i]);
    }
    json_object_update(setters, writer.words);
    json_object_update(setters, writer.lines);

    EF_AUTO(ef_strings_clear) struct ef_strings order = sorted_keys(setters);

    print_head(&writer, &choice, out);
    for (size_t i = 0; i < order.count; i++)
        print_group(&writer, order.items[i], out);
    print_sockets(proposal, observations, out);
    print_files(proposal, observations, out);
    print_inherited(&writer, &choice, out);
}

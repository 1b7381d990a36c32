/* A file's own `mode`, `set`, `pin` and `private` win over its includes', which must agree. */
#include <stdlib.h>
#include <string.h>

#include "policy/load/includes.h"

struct candidate {
    struct ef_assignment assignment;
    bool own;
    size_t order;
};

static void merge_mode(struct ef_policy_file *file, bool inherits_audit,
                       struct ef_diagnostics *diagnostics)
{
    const char *way_out = file->source.path ? "write a 'mode' line in the including file"
                                            : "choose with --mode, or include both in a file with "
                                              "its own 'mode' line";

    if (file->document.has_mode) {
        file->mode_writer = &file->document;
        return;
    }
    for (size_t i = 0; i < file->include_count; i++) {
        const struct ef_document *writer = file->includes[i]->mode_writer;

        if (!writer)
            continue;
        if (writer->mode == EF_MODE_AUDIT && !inherits_audit) {
            ef_diagnose_error(diagnostics, &writer->mode_location,
                              "'audit' would switch off the policy that includes this; %s",
                              way_out);
        } else if (file->mode_writer && file->mode_writer->mode != writer->mode) {
            ef_diagnose_error(diagnostics, &writer->mode_location,
                              "two includes disagree on the mode; %s", way_out);
            ef_diagnose_note(diagnostics, &file->mode_writer->mode_location, "the other is here");
        } else {
            file->mode_writer = writer;
        }
    }
}

/*
 * Of equal rules the one with the first file name and line is kept, so that the image does not
 * depend on the order of the includes.
 */
static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    const struct ef_rule *a_rule = &a->assignment.clause->rule;
    const struct ef_rule *b_rule = &b->assignment.clause->rule;
    int order = strcmp(a_rule->variable.name, b_rule->variable.name);

    if (order == 0)
        order = b->own - a->own;
    if (order == 0)
        order = strcmp(a_rule->file, b_rule->file);
    if (order == 0)
        order = (a_rule->line > b_rule->line) - (a_rule->line < b_rule->line);
    return order != 0 ? order : (a->order > b->order) - (a->order < b->order);
}

static struct candidate *gather(const struct ef_policy_file *file, size_t *count)
{
    struct candidate *candidates = NULL;
    size_t order = 0;

    for (size_t i = 0; i < file->document.clause_count; i++) {
        const struct ef_clause *clause = &file->document.clauses[i];
        const struct ef_clause *pin = clause->rule.keyword == EF_KEYWORD_PIN ? clause : NULL;

        if (ef_keyword_assigns(clause->rule.keyword))
            *EF_APPEND(candidates, *count) = (struct candidate){{clause, pin}, true, order++};
    }
    for (size_t i = 0; i < file->include_count; i++) {
        for (size_t j = 0; j < file->includes[i]->assignment_count; j++)
            *EF_APPEND(candidates, *count) =
                (struct candidate){file->includes[i]->assignments[j], false, order++};
    }
    if (candidates)
        qsort(candidates, *count, sizeof(*candidates), compare_candidates);
    return candidates;
}

static bool agree(const struct ef_rule *a, const struct ef_rule *b)
{
    return a->variable.value && b->variable.value
               ? strcmp(a->variable.value, b->variable.value) == 0
               : a->variable.value == b->variable.value;
}

static void merge_candidate(struct candidate *winner, const struct candidate *other,
                            struct ef_diagnostics *diagnostics)
{
    const struct ef_clause *kept = winner->assignment.clause;
    const struct ef_clause *clause = other->assignment.clause;

    if (winner->own == other->own && !agree(&kept->rule, &clause->rule)) {
        ef_diagnose_error(diagnostics, &clause->location, "%s",
                          other->own ? "this name is given two different values; keep one"
                                     : "two includes give this name different values; give it one "
                                       "in the including file");
        ef_diagnose_note(diagnostics, &kept->location, "the other is here");
    } else if (other->assignment.pin && kept->rule.keyword == EF_KEYWORD_PRIVATE) {
        ef_diagnose_error(diagnostics, &kept->location,
                          "'private' would undo the pin of this name; remove one of the two");
        ef_diagnose_note(diagnostics, &other->assignment.pin->location, "it is pinned here");
    } else if (other->assignment.pin) {
        winner->assignment.pin = other->assignment.pin;
    }
}

void ef_policy_file_merge(struct ef_policy_file *file, bool inherits_audit,
                          struct ef_diagnostics *diagnostics)
{
    size_t count = 0;
    EF_FREE struct candidate *candidates = gather(file, &count);

    merge_mode(file, inherits_audit, diagnostics);
    for (size_t i = 0; i < count;) {
        struct candidate *winner = &candidates[i];
        const char *name = winner->assignment.clause->rule.variable.name;

        while (++i < count &&
               strcmp(candidates[i].assignment.clause->rule.variable.name, name) == 0)
            merge_candidate(winner, &candidates[i], diagnostics);
        *EF_APPEND(file->assignments, file->assignment_count) = winner->assignment;
    }
}

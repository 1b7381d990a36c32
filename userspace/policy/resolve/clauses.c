#include "policy/resolve/clauses.h"

#include <stdlib.h>
#include <string.h>

#include "policy/path_pattern.h"
#include "policy/resolve/borrowers.h"
#include "policy/resolve/programs.h"

void ef_clauses_clear(struct ef_clauses *clauses)
{
    ef_strings_clear(&clauses->texts);
    free(clauses->items);
}

static char *keep(struct ef_clauses *clauses, const char *text)
{
    if (!text)
        return NULL;
    ef_strings_add(&clauses->texts, text);
    return clauses->texts.items[clauses->texts.count - 1];
}

void ef_clauses_add(struct ef_clauses *clauses, struct ef_clause origin, enum ef_keyword keyword,
                    const char *name, const char *value)
{
    origin.rule.keyword = keyword;
    origin.rule.name = keep(clauses, name);
    origin.rule.value = keep(clauses, value);
    *EF_APPEND(clauses->items, clauses->count) = origin;
}

void ef_resolve_programs(struct ef_clauses *clauses, struct ef_diagnostics *diagnostics)
{
    for (size_t i = 0, written = clauses->count; i < written && clauses->count <= EF_RULES_MAX;
         i++) {
        EF_AUTO(ef_strings_clear) struct ef_strings patterns = {0};
        struct ef_clause clause = clauses->items[i];

        if (!ef_keyword_is_grant(clause.rule.keyword) || !clause.rule.value)
            continue;
        if (!ef_program_resolve(clause.rule.value, &patterns))
            ef_diagnose_warning(diagnostics, &clause.place,
                                "this pattern covers too many files to look for symbolic links "
                                "among them; narrow it, or name real paths");
        for (size_t j = 0; j < patterns.count; j++)
            ef_clauses_add(clauses, clause, clause.rule.keyword, clause.rule.name,
                           patterns.items[j]);
    }
}

static void add_borrower(struct ef_clauses *clauses, struct ef_clause loan, enum ef_subject subject)
{
    EF_AUTO(ef_borrower_clear) struct ef_borrower borrower = {0};

    ef_borrower_find(loan.rule.value, subject, &borrower);
    for (size_t i = 0; i < borrower.found.count; i++)
        ef_clauses_add(clauses, loan, EF_KEYWORD_FOUND, loan.rule.value, borrower.found.items[i]);
    for (size_t i = 0; i < borrower.steps.count; i++)
        ef_clauses_add(clauses, loan, EF_KEYWORD_STEP, borrower.steps.items[i], NULL);
    for (size_t i = 0; i < borrower.frozen.count; i++)
        ef_clauses_add(clauses, loan, EF_KEYWORD_FROZEN, borrower.frozen.items[i], NULL);
}

/* The courier does not exist yet: see launch/lender.h. */
static void add_courier(struct ef_clauses *clauses, struct ef_clause loan, const char *folder)
{
    EF_FREE char *pattern = ef_path_quote(folder);
    EF_FREE char *socket = ef_format("%s/" EF_LENDER_SOCKET, pattern);
    EF_FREE char *courier = ef_format("%s/" EF_COURIER, pattern);

    ef_clauses_add(clauses, loan, EF_KEYWORD_LEND, socket, courier);
    ef_clauses_add(clauses, loan, EF_KEYWORD_FOUND, courier, courier);
    ef_clauses_add(clauses, loan, EF_KEYWORD_FROZEN, pattern, NULL);
}

void ef_resolve_borrowers(struct ef_clauses *clauses, const struct ef_load *load)
{
    EF_AUTO(ef_strings_clear) struct ef_strings programs = {0};

    for (size_t i = 0, written = clauses->count; i < written && clauses->count <= EF_RULES_MAX;
         i++) {
        struct ef_clause loan = clauses->items[i];

        if (loan.rule.keyword != EF_KEYWORD_LEND)
            continue;
        if (load->lender_folder && ef_rule_is_of_name(&loan.rule) && getenv(loan.rule.name))
            add_courier(clauses, loan, load->lender_folder);
        /* Compiling refuses a policy with more. */
        if (programs.count <= EF_GRANTS_MAX && !ef_strings_have(&programs, loan.rule.value)) {
            ef_strings_add(&programs, loan.rule.value);
            add_borrower(clauses, loan, load->subject);
        }
    }
}

#include "policy/resolve/clauses.h"

#include <stdlib.h>
#include <string.h>

#include "policy/path_pattern.h"
#include "policy/resolve/lend_clients.h"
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
                    const char *subject, const char *detail)
{
    struct ef_rule rule = ef_rule_of(keyword, keep(clauses, subject), keep(clauses, detail));

    rule.file = origin.rule.file;
    rule.line = origin.rule.line;
    origin.rule = rule;
    *EF_APPEND(clauses->items, clauses->count) = origin;
}

void ef_resolve_programs(struct ef_clauses *clauses, struct ef_diagnostics *diagnostics)
{
    for (size_t i = 0, written = clauses->count; i < written && clauses->count <= EF_RULES_MAX;
         i++) {
        EF_AUTO(ef_strings_clear) struct ef_strings patterns = {0};
        struct ef_clause clause = clauses->items[i];

        if (!ef_keyword_is_grant(clause.rule.keyword) || !clause.rule.program.pattern)
            continue;
        if (!ef_program_resolve(clause.rule.program.pattern, &patterns))
            ef_diagnose_warning(diagnostics, &clause.location,
                                "this pattern covers too many files to look for symbolic links "
                                "among them; narrow it, or name real paths");
        for (size_t j = 0; j < patterns.count; j++)
            ef_clauses_add(clauses, clause, clause.rule.keyword,
                           ef_rule_words(&clause.rule).subject, patterns.items[j]);
    }
}

static void add_client(struct ef_clauses *clauses, struct ef_clause loan, enum ef_subject subject)
{
    EF_AUTO(ef_lend_client_clear) struct ef_lend_client client = {0};

    ef_lend_client_find(loan.rule.program.pattern, subject, &client);
    for (size_t i = 0; i < client.found.count; i++)
        ef_clauses_add(clauses, loan, EF_KEYWORD_FOUND, loan.rule.program.pattern,
                       client.found.items[i]);
    for (size_t i = 0; i < client.interpreter_paths.count; i++)
        ef_clauses_add(clauses, loan, EF_KEYWORD_INTERPRETER_PATH,
                       client.interpreter_paths.items[i], NULL);
    for (size_t i = 0; i < client.write_protected.count; i++)
        ef_clauses_add(clauses, loan, EF_KEYWORD_WRITE_PROTECTED, client.write_protected.items[i],
                       NULL);
}

/* The lend shim does not exist yet: see launch/secret_server.h. */
static void add_lend_shim(struct ef_clauses *clauses, struct ef_clause loan, const char *folder)
{
    EF_FREE char *pattern = ef_path_quote(folder);
    EF_FREE char *socket = ef_format("%s/" EF_SECRET_SERVER_SOCKET, pattern);
    EF_FREE char *lend_shim = ef_format("%s/" EF_LEND_SHIM, pattern);

    ef_clauses_add(clauses, loan, EF_KEYWORD_LEND, socket, lend_shim);
    ef_clauses_add(clauses, loan, EF_KEYWORD_FOUND, lend_shim, lend_shim);
    ef_clauses_add(clauses, loan, EF_KEYWORD_WRITE_PROTECTED, pattern, NULL);
}

void ef_resolve_lend_clients(struct ef_clauses *clauses, const struct ef_load *load)
{
    EF_AUTO(ef_strings_clear) struct ef_strings programs = {0};

    for (size_t i = 0, written = clauses->count; i < written && clauses->count <= EF_RULES_MAX;
         i++) {
        struct ef_clause loan = clauses->items[i];

        if (loan.rule.keyword != EF_KEYWORD_LEND)
            continue;
        if (load->server_folder && loan.rule.variable.name && getenv(loan.rule.variable.name))
            add_lend_shim(clauses, loan, load->server_folder);
        /* Compiling refuses a policy with more. */
        if (programs.count <= EF_GRANTS_MAX &&
            !ef_strings_have(&programs, loan.rule.program.pattern)) {
            ef_strings_add(&programs, loan.rule.program.pattern);
            add_client(clauses, loan, load->subject);
        }
    }
}

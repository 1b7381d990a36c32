#include "policy/syntax/line.h"

#include <string.h>

bool ef_line_refuse(const struct ef_line *line, const struct ef_word *word, const char *message)
{
    ef_diagnose_error(line->diagnostics, &word->location, "%s", message);
    return false;
}

void ef_line_add_rule(const struct ef_line *line, const struct ef_word *word,
                      enum ef_keyword keyword, const char *subject, const char *detail)
{
    struct ef_document *document = line->document;
    struct ef_clause *clause = EF_APPEND(document->clauses, document->clause_count);
    struct ef_rule rule = ef_rule_of(keyword, subject, detail);

    rule.file = basename(document->path);
    rule.line = word->location.line;
    clause->rule = ef_rule_copy(&rule);
    clause->location = word->location;
    clause->built_in = document->built_in;
    document->rule_bytes += ef_rule_size(&clause->rule);
    /* The loader reports that the limit on rules was passed. */
    document->full =
        document->clause_count > EF_RULES_MAX || document->rule_bytes > EF_RULE_BYTES_MAX;
}

bool ef_word_is_preposition(const struct ef_word *word)
{
    return ef_word_is(word, "to") || ef_word_is(word, "under");
}

/* One policy file, parsed, with its includes still to be followed. */
#pragma once

#include "base/strings.h"
#include "policy/policy.h"
#include "policy/syntax/diagnostics.h"

/* The file of the rules that came as options. */
#define EF_COMMAND_LINE "command line"

struct ef_clause {
    struct ef_rule rule;
    struct ef_location location;
    bool built_in; /* of a preset, which its user cannot edit: it draws no warnings */
};

struct ef_include {
    char *policy;
    struct ef_location location;
};

/* Its locations point into `path` and `lines`. */
struct ef_document {
    char *path;
    bool built_in;
    struct ef_strings lines;
    bool has_mode;
    enum ef_mode mode;
    struct ef_location mode_location;
    struct ef_clause *clauses;
    size_t clause_count;
    size_t rule_bytes;
    bool full; /* it has met a limit on rules, and takes no more */
    struct ef_include *includes;
    size_t include_count;
};

void ef_document_clear(struct ef_document *document);

/* These report each error, and go on. `path` must have been set. */
void ef_document_parse(struct ef_document *document, const char *text,
                       struct ef_diagnostics *diagnostics);
void ef_document_parse_line(struct ef_document *document, const char *text, uint32_t number,
                            struct ef_diagnostics *diagnostics);

/* One rule of a policy: one word of a line, or of a grant or a `lend`, one word with one program.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EF_FROM_TOOLS "from tools" /* ends a `protect` or a `mask` line */
#define EF_READ_ONLY "read-only"   /* ends a `show` line */

/* Images hold these numbers, so a new keyword goes last. */
enum ef_keyword {
    EF_KEYWORD_ALLOW,
    EF_KEYWORD_LOCAL,
    EF_KEYWORD_DENY,
    EF_KEYWORD_REQUIRE,
    EF_KEYWORD_SET,
    EF_KEYWORD_PIN,
    EF_KEYWORD_PRIVATE,
    EF_KEYWORD_GRANT,
    EF_KEYWORD_GRANT_TO,
    EF_KEYWORD_GRANT_UNDER,
    EF_KEYWORD_SEAL,
    EF_KEYWORD_SHOW,
    EF_KEYWORD_SECRET,
    EF_KEYWORD_HIDE,
    EF_KEYWORD_LEND,
    EF_KEYWORD_SUSPECT,
    EF_KEYWORD_HARMLESS,
    /* No line has these three. They hold what resolve/lend_clients.h finds. */
    EF_KEYWORD_FOUND,
    EF_KEYWORD_INTERPRETER_PATH,
    EF_KEYWORD_WRITE_PROTECTED,
    EF_KEYWORD_PROTECT,
    EF_KEYWORD_MASK,
    EF_KEYWORD_MASK_FOLDER, /* a `mask` whose word ends in a slash. The tables have no such rule */
    EF_KEYWORD_SEND,
    EF_KEYWORD_APPROVE,
    EF_KEYWORD_COUNT,
};

/*
 * Where the language takes wildcards, a text is a pattern, in which a backslash makes the next byte
 * literal. Elsewhere it is plain bytes.
 */
struct ef_variable_rule {
    char *name;
    char *value; /* NULL if the rule has none */
};

struct ef_value_rule {
    char *shape;
    char *exception; /* one of the line's; NULL if it has none */
};

struct ef_path_rule {
    char *pattern;
    bool from_tools;
    bool read_only;
};

struct ef_program_rule {
    char *pattern;
    char *client; /* of EF_KEYWORD_FOUND: the PROGRAM of the `lend` that `pattern` was found for */
};

struct ef_send_rule {
    char *name; /* of a variable or a key; or `@` and the name of a service */
    char *target;
};

struct ef_approval_rule {
    char *name;   /* of an MCP server or a key helper, for people */
    char *digest; /* of its entry in the agent's settings */
};

/* A part is all zeroes unless the keyword uses it. A grant or a `lend` may use two. */
struct ef_rule {
    enum ef_keyword keyword;
    struct ef_variable_rule variable;
    struct ef_value_rule secret;
    struct ef_path_rule path;
    struct ef_program_rule program;
    struct ef_send_rule send;
    struct ef_approval_rule approval;
    char *file; /* without its folder, so that an image does not depend on where it was made */
    uint32_t line;
};

/* A rule as an image stores it: what it is about, and at most one more word. */
struct ef_rule_words {
    const char *subject;
    const char *detail; /* may be NULL */
};

/* The steps that judge an entry. The first that matches decides. */
enum ef_rank {
    EF_RANK_MALFORMED = 1,
    EF_RANK_EXACT_DENY, /* and a pin with another value */
    EF_RANK_GRANT,
    EF_RANK_EXACT_VALUE,
    EF_RANK_VALUE_DENY,
    EF_RANK_EXACT,
    EF_RANK_PATTERN_DENY,
    EF_RANK_PATTERN,
    EF_RANK_DEFAULT,
    EF_RANK_COUNT,
};

/* These two are each other's inverse, and copy no text. */
struct ef_rule ef_rule_of(enum ef_keyword keyword, const char *subject, const char *detail);
struct ef_rule_words ef_rule_words(const struct ef_rule *rule);

/* Only a copy owns its texts, and is to be cleared. */
struct ef_rule ef_rule_copy(const struct ef_rule *rule);
void ef_rule_clear(struct ef_rule *rule);

/* Orders by keyword and words. Where a rule was written does not count. */
int ef_rule_compare(const struct ef_rule *a, const struct ef_rule *b);
/* Returns FILE:LINE. */
char *ef_rule_location(const struct ef_rule *rule);
/* What the rule counts against EF_RULE_BYTES_MAX. */
size_t ef_rule_size(const struct ef_rule *rule);

enum ef_rank ef_rule_rank(const struct ef_rule *rule);
/* Whether the pattern of a rule that takes patterns matches this name. */
bool ef_rule_matches_name(const struct ef_rule *rule, const char *name);

/* Whether it hides, masks, grants or lends a path. */
bool ef_rule_guards_path(const struct ef_rule *rule);
/* Whether it is a `protect`, or a `show` that is read-only. */
bool ef_rule_protects(const struct ef_rule *rule);
bool ef_rule_needs_file_guard(const struct ef_rule *rule);
/* Whether its path is a bare name, which stands for a file in any folder. */
bool ef_rule_is_of_bare_name(const struct ef_rule *rule);
bool ef_path_is_bare_name(const char *pattern);

/* The word that starts such a line. */
const char *ef_keyword_name(enum ef_keyword keyword);
/* False for the three that only loading makes. */
bool ef_keyword_is_written(enum ef_keyword keyword);
bool ef_keyword_takes_patterns(enum ef_keyword keyword);
/* `suspect` and `harmless`, whose names match as ef_pattern_fold has it. */
bool ef_keyword_folds(enum ef_keyword keyword);
bool ef_keyword_is_grant(enum ef_keyword keyword);
/* A grant or a `lend`. */
bool ef_keyword_entitles(enum ef_keyword keyword);
/* `set`, `pin` and `private`: a policy has at most one such rule for a name. */
bool ef_keyword_assigns(enum ef_keyword keyword);

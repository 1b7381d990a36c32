/* A policy with its includes merged: the rules, and where each was written. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/tables.h"
#include "base/memory.h"
#include "base/strings.h"

#define EF_POLICY_NAME_MAX 63
#define EF_POLICY_FILE_MAX (1U << 20)
#define EF_POLICY_FILES_MAX 128
#define EF_INCLUDE_DEPTH_MAX 16
#define EF_WORD_MAX 8192
#define EF_RULES_MAX 10000
#define EF_PRIVATE_MAX 64
#define EF_RULE_BYTES_MAX (1U << 20) /* the names, values and file names of all rules together */

/* The file of the rules that `run` adds for the secrets that it withheld. */
#define EF_WITHHELD_FILE "(withheld)"

/* The file of the rules that protect a policy's own files, and an enabled command. */
#define EF_SEAL_FILE "(seal)"

#define EF_FROM_TOOLS "from tools" /* ends a `protect` line */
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
    /*
     * No line has these three. They hold what loading found out about the lend clients: see
     * lend_clients.h.
     */
    EF_KEYWORD_FOUND,
    EF_KEYWORD_INTERPRETER_PATH,
    EF_KEYWORD_WRITE_PROTECTED,
    EF_KEYWORD_PROTECT,
    EF_KEYWORD_COUNT,
};

/*
 * One word of a line; of a grant, one name with one program. Where the language takes wildcards the
 * text is a pattern, in which a backslash makes the next byte literal. Elsewhere it is plain bytes.
 *
 * The `name` of `show`, `hide` and `protect`, and of a grant or a `lend` where it holds a `/`, is
 * the pattern of a path. The `value` of the first three is the words that end the line. That of
 * `secret` is the pattern of a value, and its `value` is one exception. That of `seal` is a star.
 */
struct ef_rule {
    enum ef_keyword keyword;
    char *name;
    char *value; /* NULL if there is none; of a grant or a `lend`, the program */
    char *file;  /* without its folder, so that an image does not depend on where it was made */
    uint32_t line;
};

struct ef_policy {
    char *name;
    enum ef_mode mode;
    bool mode_written;     /* a default mode disagrees with no other include's */
    struct ef_rule *rules; /* sorted by ef_rule_compare */
    size_t rule_count;
    /* The name of each bit in a verdict. A grant bit may outlive its rule: see ef_image_inherit. */
    struct ef_strings grants;
    struct ef_strings required;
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

void ef_rule_clear(struct ef_rule *rule);
struct ef_rule ef_rule_copy(const struct ef_rule *rule);
/* Orders by keyword, name and value. Where a rule was written does not count. */
int ef_rule_compare(const struct ef_rule *a, const struct ef_rule *b);
enum ef_rank ef_rule_rank(const struct ef_rule *rule);
bool ef_rule_is_of_path(const struct ef_rule *rule);
/* Whether it hides, grants or lends a path. */
bool ef_rule_guards_path(const struct ef_rule *rule);
/* Whether it is a `protect`, or a `show` that is read-only. */
bool ef_rule_protects(const struct ef_rule *rule);
bool ef_rule_needs_file_guard(const struct ef_rule *rule);
/* Whether its path is a bare name, which stands for a file in any folder. */
bool ef_rule_is_of_bare_name(const struct ef_rule *rule);
bool ef_path_is_bare_name(const char *pattern);
/* Whether its `name` is that of a variable, or a pattern of such names. */
bool ef_rule_is_of_name(const struct ef_rule *rule);
/* Whether the pattern of a rule that takes patterns matches this name. */
bool ef_rule_matches_name(const struct ef_rule *rule, const char *name);
/* What the rule counts against EF_RULE_BYTES_MAX. */
size_t ef_rule_size(const struct ef_rule *rule);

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

/* Returns the index of `name` in `grants` or `required`, or EF_NO_BIT. */
uint8_t ef_bit_find(const struct ef_strings *names, const char *name);

/* It starts the name of a lend client's bit. No word has a line break, so no granted name does. */
#define EF_LEND_CLIENT_MARK '\n'

/* Returns what a grant's or a `lend`'s bit is called in `grants`, or NULL for any other rule. */
char *ef_rule_bit_name(const struct ef_rule *rule);
/* Returns that bit, or EF_NO_BIT. */
uint8_t ef_rule_bit(const struct ef_policy *policy, const struct ef_rule *rule);

void ef_policy_clear(struct ef_policy *policy);

/* Returns the first rule with this keyword and exactly this name, or NULL. */
const struct ef_rule *ef_policy_find(const struct ef_policy *policy, enum ef_keyword keyword,
                                     const char *name);

bool ef_policy_has(const struct ef_policy *policy, enum ef_keyword keyword);
bool ef_policy_seals(const struct ef_policy *policy);

const char *ef_mode_name(enum ef_mode mode);
/* Any letter case. Returns -EINVAL for anything but a mode's name. */
int ef_mode_parse(const char *text, enum ef_mode *mode);
const char *ef_reason_name(enum ef_reason reason);

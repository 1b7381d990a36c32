/* A policy with its includes merged: the rules, and where each was written. */
#pragma once

#include "abi/tables.h"
#include "base/memory.h"
#include "base/strings.h"
#include "policy/rule.h"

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

/* The file of the rules that `run` adds for what its search has found. */
#define EF_FOUND_FILE "(found)"

/* That of the rules for the agents' settings in the user's other projects. */
#define EF_PROJECTS_FILE "(projects)"

/* The file of the rules that `envfence allow` has stored. */
#define EF_ALLOWED_FILE "(allowed)"

/* The file of the grants that are added for a container. */
#define EF_CONTAINER_FILE "(container)"

/*
 * A stand-in has this word, then a digit, and then more of the alphabet. One that is to fail has a
 * dot before the digit. The lengths count from the digit.
 */
#define EF_STAND_IN_WORD "envfence"
#define EF_STAND_IN_ALPHABET "0123456789abcdefghjkmnpqrstvwxyz"
#define EF_STAND_IN_DIGITS 8 /* the start of the alphabet that the digit is from */
#define EF_STAND_IN_LENGTH_MIN 16
#define EF_STAND_IN_FAILING_LENGTH 6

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

/* Returns the index of `name` in `grants` or `required`, or EF_NO_BIT. */
uint8_t ef_bit_find(const struct ef_strings *names, const char *name);

/* It starts the name of a lend client's bit. No word has a line break, so no granted name does. */
#define EF_LEND_CLIENT_MARK '\n'

/* Returns what a grant's or a `lend`'s bit is called in `grants`, or NULL for any other rule. */
char *ef_rule_bit_name(const struct ef_rule *rule);
/* Returns that bit, or EF_NO_BIT. */
uint8_t ef_rule_bit(const struct ef_policy *policy, const struct ef_rule *rule);

void ef_policy_clear(struct ef_policy *policy);

/* Adds a rule of EF_FOUND_FILE in its place, and returns false if the policy has it already. */
bool ef_policy_add_found(struct ef_policy *policy, enum ef_keyword keyword, const char *subject,
                         const char *detail);

/* Adds a copy of any rule in the same way, and gives it a bit if it needs one and one is left. */
bool ef_policy_add(struct ef_policy *policy, const struct ef_rule *rule);
/* Removes the rules of this file that have this keyword, or any with EF_KEYWORD_COUNT. */
void ef_policy_remove(struct ef_policy *policy, const char *file, enum ef_keyword keyword);

/* Returns the first rule with this keyword and exactly this subject, or NULL. */
const struct ef_rule *ef_policy_find(const struct ef_policy *policy, enum ef_keyword keyword,
                                     const char *subject);

/* The same for a grant or a `lend` of this name or path. */
const struct ef_rule *ef_policy_find_grant(const struct ef_policy *policy, const char *subject);

bool ef_policy_has(const struct ef_policy *policy, enum ef_keyword keyword);
bool ef_policy_seals(const struct ef_policy *policy);
/* Whether a `set`, `pin` or `private` line gives this variable its value. */
bool ef_policy_assigns(const struct ef_policy *policy, const char *name);
/* Whether it has a `mask` or a `send` line, and so gives tools stand-ins. */
bool ef_policy_masks(const struct ef_policy *policy);
/*
 * Whether it seals and searches folders, as `sealed` does. A tool then has no real secret to pass
 * on, so unless the mode is enforce, its variables are judged by their values.
 */
bool ef_policy_judges_values(const struct ef_policy *policy);

const char *ef_mode_name(enum ef_mode mode);
/* Any letter case. Returns -EINVAL for anything but a mode's name. */
int ef_mode_parse(const char *text, enum ef_mode *mode);
const char *ef_reason_name(enum ef_reason reason);

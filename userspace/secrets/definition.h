/* What policies say about secrets. No other file of this folder reads a policy. */
#pragma once

#include "base/set.h"

struct ef_policy;

enum ef_name_class {
    EF_NAME_ORDINARY,
    EF_NAME_SUSPECT,
    EF_NAME_HARMLESS,
};

struct ef_shape {
    char *pattern;
    size_t prefix_length; /* the bytes up to the last literal one before the first star */
    bool needs_length;    /* the prefix could start a word, so wildcards of one byte follow it */
};

struct ef_definition {
    struct ef_shape *shapes;
    size_t shape_count;
    /* For each two bytes that start a shape, as first + 256 * second, a bit for each third byte
     * modulo 8 */
    unsigned char *shape_starts;
    struct ef_set suspects; /* patterns, folded as by ef_pattern_fold */
    struct ef_set harmless;
    struct ef_set stores;     /* patterns of the paths that are hidden, masked, granted or lent */
    struct ef_set bare_names; /* the same, of files in any folder */
    struct ef_set settings;   /* of the protected paths, which include all that those source */
    struct ef_set folders;    /* of the folders that `mask` has searched */
    struct ef_interner judged_names;
    unsigned char *classes; /* of those */
};

void ef_definition_clear(struct ef_definition *definition);

/* Adds a policy's rules to a definition that started zeroed. It keeps no pointer into them. */
void ef_definition_add(struct ef_definition *definition, const struct ef_policy *policy);
/* The same, but only the rules that say what a secret is, and not where to look. */
void ef_definition_add_words(struct ef_definition *definition, const struct ef_policy *policy);

/* Takes `apiKey` for API_KEY, and `auth` for a name that ends in _AUTH. */
enum ef_name_class ef_definition_judge_name(struct ef_definition *definition, const char *name,
                                            size_t length);

/* Returns the shape with the longest prefix that matches these bytes as a whole, or NULL. */
const struct ef_shape *ef_definition_match_shape(const struct ef_definition *definition,
                                                 const char *token, size_t length);

/* Returns the first place in a string where a shape may start, or NULL. */
const char *ef_definition_skip_to_shape(const struct ef_definition *definition, const char *text);

/* Returns the longest prefix of a shape that the string starts with, or 0. */
size_t ef_definition_match_prefix(const struct ef_definition *definition, const char *text);

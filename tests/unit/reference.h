/*
 * The policy language, evaluated plainly: rule by rule, step by step, with no code of the
 * product's. A header only, since the program that runs in guests is built from one file.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Wildcards, kept apart from the literal `*` and `?`. */
#define STAR '\1'
#define ANY '\2'

#define MODEL_TEXT_MAX 256
#define MODEL_RULES_MAX 14

enum model_keyword {
    ALLOW,
    LOCAL,
    DENY,
    SUSPECT,
    HARMLESS,
    SECRET, /* its name is the pattern of a value, and its value an exception */
    REQUIRE,
    SET,
    PIN,
    PRIVATE,
    GRANT,
    GRANT_TO,
    GRANT_UNDER,
    MODEL_KEYWORDS,
};

struct model_rule {
    enum model_keyword keyword;
    char name[MODEL_TEXT_MAX];
    char value[MODEL_TEXT_MAX]; /* or the program */
    bool has_value;
};

struct model_policy {
    struct model_rule rules[MODEL_RULES_MAX];
    size_t count;
    bool strips;
};

struct model_exec {
    bool insider;
    bool entitled[MODEL_RULES_MAX]; /* to the name of that grant */
};

struct model_verdict {
    int step; /* 1 to 9, or 0 for an entry that is ignored */
    bool passes;
    bool is_secret;                /* only for that does it not pass */
    bool decides[MODEL_RULES_MAX]; /* the rules that match at that step */
};

static inline bool model_glob(const char *pattern, const char *text)
{
    if (*pattern == STAR)
        return model_glob(pattern + 1, text) || (*text && model_glob(pattern, text + 1));
    if (!*pattern || !*text)
        return !*pattern && !*text;
    return (*pattern == ANY || *pattern == *text) && model_glob(pattern + 1, text + 1);
}

/* As model_glob, but only a star that ends the pattern matches a `/`. */
static inline bool model_glob_secret(const char *pattern, const char *text)
{
    if (*pattern == STAR && pattern[strspn(pattern, (char[]){STAR, '\0'})] == '\0')
        return true;
    if (*pattern == STAR)
        return model_glob_secret(pattern + 1, text) ||
               (*text && *text != '/' && model_glob_secret(pattern, text + 1));
    if (!*pattern || !*text)
        return !*pattern && !*text;
    return (*pattern == ANY ? *text != '/' : *pattern == *text) &&
           model_glob_secret(pattern + 1, text + 1);
}

/* Tries the value, and what follows each start of an HTTP header in it. */
static inline bool model_has_shape(const char *pattern, const char *value)
{
    static const char *const starts[] = {"Authorization: ", "Bearer ", "bearer ", "token "};

    for (size_t i = 0; i < sizeof(starts) / sizeof(*starts); i++) {
        if (strncmp(value, starts[i], strlen(starts[i])) == 0 &&
            model_has_shape(pattern, value + strlen(starts[i])))
            return true;
    }
    return model_glob_secret(pattern, value);
}

/* The exceptions of equal patterns add up, and the pattern without any cancels them. */
static inline bool model_is_secret(const struct model_policy *policy, const struct model_rule *rule,
                                   const char *value)
{
    bool is_excepted = false;

    if (rule->keyword != SECRET || !model_has_shape(rule->name, value))
        return false;
    for (const struct model_rule *other = policy->rules; other < policy->rules + policy->count;
         other++) {
        char exception[2 * MODEL_TEXT_MAX];
        char *end = stpcpy(exception, other->name);

        if (other->keyword != SECRET || strcmp(other->name, rule->name) != 0)
            continue;
        if (!other->has_value)
            return true;
        while (end[-1] == STAR)
            end--;
        stpcpy(end, other->value);
        is_excepted |= model_has_shape(exception, value);
    }
    return !is_excepted;
}

static inline void model_fold(char *folded, const char *text)
{
    do
        *folded++ = (char)(*text == '-' || *text == '.'   ? '_'
                           : *text >= 'a' && *text <= 'z' ? *text - 32
                                                          : *text);
    while (*text++);
}

/* Of a `suspect` or a `harmless`. */
static inline bool model_resembles(const struct model_rule *rule, const char *name,
                                   const char *value)
{
    char pattern[MODEL_TEXT_MAX];
    char text[MODEL_TEXT_MAX];

    model_fold(pattern, rule->name);
    model_fold(text, name);
    return model_glob(pattern, text) && (!rule->has_value || model_glob(rule->value, value));
}

static inline int model_suspect_step(const struct model_policy *policy,
                                     const struct model_rule *rule, const char *name,
                                     const char *value)
{
    for (const struct model_rule *other = policy->rules; other < policy->rules + policy->count;
         other++) {
        if (other->keyword == HARMLESS && other->has_value == rule->has_value &&
            model_resembles(other, name, value))
            return 9;
    }
    return !model_resembles(rule, name, value) ? 9 : rule->has_value ? 5 : 7;
}

/* Returns the step at which the rule matches, or 9 if it does not. */
static inline int model_step(const struct model_policy *policy, const struct model_rule *rule,
                             const char *name, const char *value, bool insider)
{
    bool exact = !strchr(rule->name, STAR) && !strchr(rule->name, ANY);
    bool value_matches = !rule->has_value || model_glob(rule->value, value);

    if (rule->keyword == SUSPECT)
        return model_suspect_step(policy, rule, name, value);
    if (rule->keyword == HARMLESS || rule->keyword == SECRET || !model_glob(rule->name, name) ||
        (rule->keyword == LOCAL && !insider))
        return 9;
    switch (rule->keyword) {
    case DENY:
        return !value_matches ? 9 : exact ? 2 : rule->has_value ? 5 : 7;
    case ALLOW:
    case LOCAL:
        return !value_matches ? 9 : !exact ? 8 : rule->has_value ? 4 : 6;
    case PIN:
        return value_matches ? 4 : 2;
    case GRANT:
    case GRANT_TO:
    case GRANT_UNDER:
        return 3;
    default:
        return 6;
    }
}

static inline bool model_ignores(const char *entry)
{
    size_t run = strspn(entry, "_");

    return !*entry || strcmp(entry, "_") == 0 || (run > 0 && strcmp(entry + run, "=") == 0);
}

static inline struct model_verdict model_judge(const struct model_policy *policy,
                                               const struct model_exec *exec, const char *entry)
{
    struct model_verdict verdict = {.step = 9};
    size_t length = strcspn(entry, "=");
    char name[MODEL_TEXT_MAX] = {0};
    bool entitled = false;

    if (model_ignores(entry))
        return (struct model_verdict){.passes = true};
    if (length == 0 || entry[length] == '\0')
        return (struct model_verdict){.step = 1};
    memcpy(name, entry, length);
    for (int step = 2; step < verdict.step; step++) {
        for (size_t i = 0; i < policy->count; i++) {
            if (model_step(policy, &policy->rules[i], name, entry + length + 1, exec->insider) ==
                step) {
                verdict.step = step;
                verdict.decides[i] = true;
                entitled |= exec->entitled[i];
            }
        }
    }
    verdict.passes =
        verdict.step == 3 ? entitled : verdict.step == 4 || verdict.step == 6 || verdict.step == 8;
    /* Where another rule objects anyway, a report may name either. */
    for (size_t i = 0; verdict.step > 4 && i < policy->count; i++) {
        if (!model_is_secret(policy, &policy->rules[i], entry + length + 1))
            continue;
        if (verdict.passes)
            verdict = (struct model_verdict){.step = verdict.step, .is_secret = true};
        verdict.decides[i] = true;
    }
    return verdict;
}

/* Tells whether an exec with these entries, which end with NULL, lacks a required name. */
static inline bool model_lacks(const struct model_policy *policy, const struct model_exec *exec,
                               const char *name, char *const *entries)
{
    size_t length = strlen(name);
    bool present = false;

    for (; *entries; entries++) {
        if (model_ignores(*entries) || strncmp(*entries, name, length) != 0 ||
            (*entries)[length] != '=' ||
            (policy->strips && !model_judge(policy, exec, *entries).passes))
            continue;
        if ((*entries)[length + 1] == '\0')
            return true;
        present = true;
    }
    return !present;
}

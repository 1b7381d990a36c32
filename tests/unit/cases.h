/*
 * Seeded random policies and entries. The alphabets are tiny, so that rules overlap all the time.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "reference.h"

#define NAME_BYTES "AAAABBBB__ab-. *?\\#\xff"
#define VALUE_BYTES "xxxxyyy/= ,*\"$"

static inline size_t roll(uint64_t *seed, size_t sides)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (size_t)(*seed >> 33) % sides;
}

static inline char roll_byte(uint64_t *seed, const char *alphabet)
{
    return alphabet[roll(seed, strlen(alphabet))];
}

static inline char *roll_text(uint64_t *seed, char *out, const char *alphabet, size_t length)
{
    while (length-- > 0)
        *out++ = roll_byte(seed, alphabet);
    *out = '\0';
    return out;
}

static inline void add_wildcards(uint64_t *seed, char *text)
{
    for (; *text; text++) {
        if (roll(seed, 5) < 2)
            *text = roll(seed, 4) ? STAR : ANY;
    }
}

/* Writes a text that the pattern matches, or nearly. */
static inline char *roll_instance(uint64_t *seed, char *out, const char *pattern,
                                  const char *alphabet)
{
    for (; *pattern; pattern++) {
        if (*pattern == STAR)
            out = roll_text(seed, out, alphabet, roll(seed, 4));
        else if (*pattern == ANY || roll(seed, 25) == 0)
            *out++ = roll_byte(seed, alphabet);
        else
            *out++ = *pattern;
    }
    return roll_text(seed, out, alphabet, roll(seed, 12) == 0);
}

static inline bool assigns(enum model_keyword keyword)
{
    return keyword == SET || keyword == PIN || keyword == PRIVATE;
}

/* A grant's program is `program`, changed only in its last component. */
static inline void roll_rule(uint64_t *seed, struct model_rule *rule, const char *program)
{
    enum model_keyword keyword =
        (enum model_keyword)roll(seed, roll(seed, 2) ? SECRET + 1 : MODEL_KEYWORDS);

    *rule = (struct model_rule){.keyword = keyword};
    roll_text(seed, rule->name, NAME_BYTES, 1 + roll(seed, roll(seed, 3) ? 2 : 5));
    roll_text(seed, rule->value, VALUE_BYTES, roll(seed, 4));
    rule->has_value = keyword == SET || keyword == PIN || (keyword <= SECRET && roll(seed, 3) == 0);
    if (keyword == SECRET) {
        char *end =
            roll_text(seed, roll_text(seed, rule->name, "xy", 1), VALUE_BYTES, roll(seed, 3));

        add_wildcards(seed, rule->name + 1);
        /* Two stars are the same pattern as one, which the evaluator would not see. */
        if (end[-1] == STAR && end[-2] == STAR)
            *--end = '\0';
        add_wildcards(seed, rule->value);
        if (end[-1] != STAR && (rule->has_value || roll(seed, 2)))
            stpcpy(end, (char[]){STAR, '\0'});
    } else if (keyword < SECRET) {
        add_wildcards(seed, rule->name);
        add_wildcards(seed, rule->value);
    }
    if (keyword == GRANT_TO || keyword == GRANT_UNDER) {
        snprintf(rule->value, sizeof(rule->value), "%s%s", program, roll(seed, 3) ? "" : "x");
        add_wildcards(seed, strrchr(rule->value, '/') + 1);
    }
}

static inline void roll_policy(uint64_t *seed, struct model_policy *policy, const char *program)
{
    size_t wanted = roll(seed, MODEL_RULES_MAX + 1);

    policy->strips = roll(seed, 2);
    for (policy->count = 0; policy->count < wanted;) {
        struct model_rule *rule = &policy->rules[policy->count];
        bool conflicts = false;

        roll_rule(seed, rule, program);
        for (const struct model_rule *other = policy->rules; other < rule; other++)
            conflicts |= assigns(rule->keyword) && assigns(other->keyword) &&
                         strcmp(rule->name, other->name) == 0;
        policy->count += !conflicts;
    }
}

static inline void roll_entry(uint64_t *seed, const struct model_policy *policy, char *entry)
{
    if (policy->count == 0 || roll(seed, 12) == 0) {
        roll_text(seed, entry, roll(seed, 3) ? "AB_x=" : "__=", roll(seed, 5));
        return;
    }

    const struct model_rule *rule = &policy->rules[roll(seed, policy->count)];
    char *out = roll_instance(seed, entry, rule->keyword == SECRET ? "A" : rule->name, NAME_BYTES);

    *out++ = '=';
    if (roll(seed, 2) == 0)
        rule = &policy->rules[roll(seed, policy->count)];
    if (rule->keyword == SECRET) {
        roll_instance(seed, roll(seed, 8) ? out : stpcpy(out, "Bearer "), rule->name, VALUE_BYTES);
        return;
    }
    roll_instance(seed, out, rule->has_value ? rule->value : (char[]){STAR, '\0'}, VALUE_BYTES);
}

static inline void write_part(FILE *file, const char *text)
{
    for (; *text; text++) {
        if (*text == STAR || *text == ANY)
            fputc(*text == STAR ? '*' : '?', file);
        else
            fprintf(file, "%s%c", strchr("*?\\\"$", *text) ? "\\" : "", *text);
    }
}

/* Rule i goes on line i + 2. */
static inline void write_policy(FILE *file, const struct model_policy *policy)
{
    static const char *const keywords[MODEL_KEYWORDS] = {
        "allow", "local", "deny",    "suspect", "harmless", "secret", "require",
        "set",   "pin",   "private", "grant",   "grant",    "grant",
    };

    fprintf(file, "mode %s\n", policy->strips ? "strip" : "enforce");
    for (const struct model_rule *rule = policy->rules; rule < policy->rules + policy->count;
         rule++) {
        fprintf(file, "%s \"", keywords[rule->keyword]);
        write_part(file, rule->name);
        if (rule->has_value && rule->keyword == SECRET)
            fputs("\" except \"", file);
        else if (rule->has_value)
            fputc('=', file);
        else if (rule->keyword > GRANT)
            fputs(rule->keyword == GRANT_TO ? "\" to \"" : "\" under \"", file);
        if (rule->has_value || rule->keyword > GRANT)
            write_part(file, rule->value);
        fputs("\"\n", file);
    }
}

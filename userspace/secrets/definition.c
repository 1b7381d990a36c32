#include "secrets/definition.h"

#include <stdlib.h>
#include <string.h>

#include "automaton/pattern.h"
#include "policy/policy.h"
#include "secrets/names.h"

void ef_definition_clear(struct ef_definition *definition)
{
    for (size_t i = 0; i < definition->shape_count; i++)
        free(definition->shapes[i].pattern);
    free(definition->shapes);
    free(definition->shape_starts);
    ef_set_clear(&definition->suspects);
    ef_set_clear(&definition->harmless);
    ef_set_clear(&definition->stores);
    ef_set_clear(&definition->bare_names);
    ef_set_clear(&definition->settings);
    ef_set_clear(&definition->folders);
    ef_interner_clear(&definition->judged_names);
    free(definition->classes);
    *definition = (struct ef_definition){0};
}

static void add_starts(unsigned char *starts, const char *pattern)
{
    int first = ef_pattern_next(&pattern);
    int second = ef_pattern_next(&pattern);
    int third = ef_pattern_next(&pattern);
    bool any_first = first >= EF_TOKEN_ANY;
    bool any_second = second >= EF_TOKEN_ANY || second == EF_TOKEN_END;
    bool any_third = any_first || any_second || third >= EF_TOKEN_ANY || third == EF_TOKEN_END;

    for (int a = any_first ? 0 : first; a <= (any_first ? 255 : first); a++) {
        for (int b = any_second ? 0 : second; b <= (any_second ? 255 : second); b++)
            starts[a + 256 * b] |= (unsigned char)(any_third ? 0xff : 1 << third % 8);
    }
}

/* Only a part of a URL or of a PEM block is secret, so tokens.c knows those two by itself. */
static void add_shape(struct ef_definition *definition, const char *pattern)
{
    struct ef_shape shape = {0};
    const char *rest = pattern;
    size_t length = 0;

    if ((strstr(pattern, "://") && strchr(pattern, '@')) || strstr(pattern, "PRIVATE KEY"))
        return;
    for (size_t i = 0; i < definition->shape_count; i++) {
        if (strcmp(definition->shapes[i].pattern, pattern) == 0)
            return;
    }
    for (int token; (token = ef_pattern_next(&rest)) != EF_TOKEN_END && token != EF_TOKEN_STAR;) {
        length++;
        if (token != EF_TOKEN_ANY)
            shape.prefix_length = length;
    }
    shape.needs_length = length > shape.prefix_length;
    shape.pattern = ef_strdup(pattern);
    *EF_APPEND(definition->shapes, definition->shape_count) = shape;
    add_starts(definition->shape_starts, pattern);
}

static char *fold(const char *text, size_t length)
{
    char *folded = ef_copy(text, length);

    for (char *at = folded; *at; at++)
        *at = (char)ef_pattern_fold((unsigned char)*at);
    return folded;
}

static void add_name(struct ef_set *patterns, const char *pattern)
{
    EF_FREE char *folded = fold(pattern, strlen(pattern));

    ef_set_add(patterns, folded);
}

void ef_definition_add_words(struct ef_definition *definition, const struct ef_policy *policy)
{
    if (!definition->shape_starts) {
        definition->shape_starts = ef_alloc(256, 256);
        /* A string's last byte stops ef_definition_skip_to_shape too, which so needs only one test.
         */
        memset(definition->shape_starts, 0xff, 256);
    }
    ef_interner_clear(&definition->judged_names);
    free(EF_TAKE(definition->classes));
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct ef_rule *rule = &policy->rules[i];

        if (rule->keyword == EF_KEYWORD_SECRET)
            add_shape(definition, rule->secret.shape);
        else if (rule->keyword == EF_KEYWORD_SUSPECT && !rule->variable.value)
            add_name(&definition->suspects, rule->variable.name);
        else if (rule->keyword == EF_KEYWORD_SEND && *rule->send.name != '@')
            add_name(&definition->suspects, rule->send.name);
        else if (rule->keyword == EF_KEYWORD_HARMLESS && !rule->variable.value)
            add_name(&definition->harmless, rule->variable.name);
    }
}

void ef_definition_add(struct ef_definition *definition, const struct ef_policy *policy)
{
    ef_definition_add_words(definition, policy);
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct ef_rule *rule = &policy->rules[i];

        if (strcmp(rule->file, EF_FOUND_FILE) == 0)
            continue;
        if (rule->keyword == EF_KEYWORD_MASK_FOLDER)
            ef_set_add(&definition->folders, rule->path.pattern);
        else if (ef_rule_guards_path(rule))
            ef_set_add(*rule->path.pattern == '/' ? &definition->stores : &definition->bare_names,
                       rule->path.pattern);
        else if (ef_rule_protects(rule) && *rule->path.pattern == '/')
            ef_set_add(&definition->settings, rule->path.pattern);
    }
}

/* `name` has an underscore before its first word, which only a leading star may match. */
static bool matches_any(const struct ef_set *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->list.count; i++) {
        const char *pattern = patterns->list.items[i];

        if (ef_pattern_matches_quickly(pattern, name + (*pattern != '*')))
            return true;
    }
    return false;
}

static enum ef_name_class judge(const struct ef_definition *definition, const char *name,
                                size_t length)
{
    EF_FREE char *words = ef_name_to_words(name, length);
    EF_FREE char *folded = fold(name, length);
    EF_FREE char *joined = ef_format("_%s", folded);
    bool differ = strcmp(words, joined) != 0;

    if (matches_any(&definition->harmless, words))
        return EF_NAME_HARMLESS;
    if (matches_any(&definition->suspects, words) ||
        (differ && matches_any(&definition->suspects, joined)))
        return EF_NAME_SUSPECT;
    return EF_NAME_ORDINARY;
}

enum ef_name_class ef_definition_judge_name(struct ef_definition *definition, const char *name,
                                            size_t length)
{
    size_t count = definition->judged_names.count;
    uint32_t number = ef_interner_add(&definition->judged_names, name, length);

    if (number == count)
        *EF_APPEND(definition->classes, count) = (unsigned char)judge(definition, name, length);
    return definition->classes[number];
}

static bool has_prefix(const struct ef_shape *shape, const char *text)
{
    const char *pattern = shape->pattern;

    for (size_t i = 0; i < shape->prefix_length; i++) {
        int token = ef_pattern_next(&pattern);

        if (token == EF_TOKEN_ANY ? text[i] == '\0' : token != (unsigned char)text[i])
            return false;
    }
    return true;
}

const struct ef_shape *ef_definition_match_shape(const struct ef_definition *definition,
                                                 const char *token, size_t length)
{
    EF_FREE char *text = ef_copy(token, length);
    const struct ef_shape *best = NULL;

    for (size_t i = 0; i < definition->shape_count; i++) {
        const struct ef_shape *shape = &definition->shapes[i];

        if ((!best || shape->prefix_length > best->prefix_length) && has_prefix(shape, text) &&
            ef_pattern_matches(shape->pattern, text))
            best = shape;
    }
    return best;
}

const char *ef_definition_skip_to_shape(const struct ef_definition *definition, const char *text)
{
    const unsigned char *starts = definition->shape_starts;

    for (const unsigned char *at = (const unsigned char *)text; starts && *at; at++) {
        while (!starts[at[0] | at[1] << 8])
            at++;
        if (at[1] && starts[at[0] | at[1] << 8] >> at[2] % 8 & 1)
            return (const char *)at;
    }
    return NULL;
}

size_t ef_definition_match_prefix(const struct ef_definition *definition, const char *text)
{
    size_t longest = 0;

    for (size_t i = 0; i < definition->shape_count; i++) {
        const struct ef_shape *shape = &definition->shapes[i];

        if ((*shape->pattern == *text || *shape->pattern == '?' || *shape->pattern == '\\') &&
            shape->prefix_length > longest && has_prefix(shape, text))
            longest = shape->prefix_length;
    }
    return longest;
}

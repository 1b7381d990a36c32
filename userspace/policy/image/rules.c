/* The rules section of an image: little-endian 32-bit numbers, and strings that end with NUL. */
#include <endian.h>
#include <limits.h>
#include <string.h>

#include "automaton/pattern.h"
#include "base/strings.h"
#include "policy/image/format.h"
#include "policy/target.h"

/* While `bytes` is NULL, writing only counts the size. */
struct writer {
    char *bytes;
    size_t size;
};

/* After a fault, reading yields zeros and empty strings, so one check at the end is enough. */
struct reader {
    const char *at;
    size_t left;
    bool failed;
};

static void put(struct writer *writer, const void *bytes, size_t size)
{
    if (writer->bytes)
        memcpy(writer->bytes + writer->size, bytes, size);
    writer->size += size;
}

static void put_number(struct writer *writer, size_t number)
{
    put(writer, &(uint32_t){htole32((uint32_t)number)}, sizeof(uint32_t));
}

static void put_text(struct writer *writer, const char *text)
{
    put(writer, text, strlen(text) + 1);
}

static void put_names(struct writer *writer, const struct ef_strings *names)
{
    put_number(writer, names->count);
    for (size_t i = 0; i < names->count; i++)
        put_text(writer, names->items[i]);
}

static void put_policy(struct writer *writer, const struct ef_policy *policy)
{
    put_text(writer, policy->name);
    put_number(writer, policy->mode);
    put_number(writer, policy->mode_written);
    put_names(writer, &policy->grants);
    put_names(writer, &policy->required);
    put_number(writer, policy->rule_count);
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct ef_rule *rule = &policy->rules[i];
        const struct ef_rule_words words = ef_rule_words(rule);

        put_number(writer, rule->keyword);
        put_text(writer, words.subject);
        put_number(writer, words.detail != NULL);
        if (words.detail)
            put_text(writer, words.detail);
        put_text(writer, rule->file);
        put_number(writer, rule->line);
    }
}

void ef_rules_encode(const struct ef_policy *policy, char **bytes, size_t *size)
{
    struct writer writer = {0};

    put_policy(&writer, policy);
    writer = (struct writer){.bytes = ef_alloc(writer.size, 1)};
    put_policy(&writer, policy);
    *bytes = writer.bytes;
    *size = writer.size;
}

static uint32_t take_number(struct reader *reader, uint32_t largest)
{
    uint32_t number = 0;

    reader->failed |= reader->left < sizeof(number);
    if (reader->failed)
        return 0;
    memcpy(&number, reader->at, sizeof(number));
    reader->at += sizeof(number);
    reader->left -= sizeof(number);
    reader->failed = le32toh(number) > largest;
    return reader->failed ? 0 : le32toh(number);
}

static const char *take_text(struct reader *reader, size_t longest)
{
    const char *text = reader->at;
    size_t length = reader->failed ? 0 : strnlen(text, reader->left);

    reader->failed |= length == reader->left || length > longest;
    if (reader->failed)
        return "";
    reader->at += length + 1;
    reader->left -= length + 1;
    return text;
}

static bool is_name(const char *text)
{
    return text[0] != '\0' && !strchr(text, '=');
}

static void take_names(struct reader *reader, uint32_t most, struct ef_strings *names)
{
    for (uint32_t count = take_number(reader, most); count > 0; count--) {
        const char *name = take_text(reader, 2 * (size_t)EF_WORD_MAX + 1);

        reader->failed |= !is_name(name) || ef_bit_find(names, name) != EF_NO_BIT;
        ef_strings_add(names, name);
    }
}

static bool is_pattern(const char *text)
{
    return !text || ef_pattern_is_valid(text);
}

static bool has_sound_detail(enum ef_keyword keyword, const char *detail)
{
    switch (keyword) {
    case EF_KEYWORD_SHOW:
        return !detail || strcmp(detail, EF_READ_ONLY) == 0;
    case EF_KEYWORD_PROTECT:
    case EF_KEYWORD_MASK:
        return !detail || strcmp(detail, EF_FROM_TOOLS) == 0;
    case EF_KEYWORD_SEND:
        return detail && !ef_target_parse(detail, &(struct ef_target){0});
    case EF_KEYWORD_APPROVE:
    case EF_KEYWORD_LEND:
    case EF_KEYWORD_FOUND:
        return detail && is_name(detail);
    case EF_KEYWORD_GRANT_TO:
    case EF_KEYWORD_GRANT_UNDER:
        return detail && detail[0];
    case EF_KEYWORD_SET:
    case EF_KEYWORD_PIN:
        return detail != NULL;
    default:
        return !detail || keyword == EF_KEYWORD_SECRET || ef_keyword_takes_patterns(keyword);
    }
}

/* Returns whether the parser could have made this rule. */
static bool is_sound(const struct ef_policy *policy, const struct ef_rule *rule,
                     struct ef_rule_words words)
{
    enum ef_keyword keyword = rule->keyword;

    if (!(keyword == EF_KEYWORD_SECRET ? words.subject[0] : is_name(words.subject)) ||
        !has_sound_detail(keyword, words.detail) || !is_pattern(rule->secret.shape) ||
        !is_pattern(rule->secret.exception) || !is_pattern(rule->path.pattern) ||
        !is_pattern(rule->program.pattern))
        return false;
    if (ef_keyword_takes_patterns(keyword))
        return is_pattern(rule->variable.name) && is_pattern(rule->variable.value);
    if (ef_keyword_entitles(keyword) || keyword == EF_KEYWORD_FOUND)
        return ef_rule_bit(policy, rule) != EF_NO_BIT;
    if (keyword == EF_KEYWORD_REQUIRE)
        return ef_bit_find(&policy->required, rule->variable.name) != EF_NO_BIT;
    return keyword != EF_KEYWORD_SEAL || strcmp(words.subject, "*") == 0;
}

static struct ef_rule take_rule(struct reader *reader, const struct ef_policy *policy)
{
    /* A pattern may hold a backslash for each byte of its word. */
    const size_t longest = 2 * (size_t)EF_WORD_MAX;
    enum ef_keyword keyword = take_number(reader, EF_KEYWORD_COUNT - 1);
    struct ef_rule_words words = {take_text(reader, longest), NULL};

    if (take_number(reader, 1))
        words.detail = take_text(reader, longest);

    struct ef_rule rule = ef_rule_of(keyword, words.subject, words.detail);

    rule.file = (char *)take_text(reader, NAME_MAX);
    rule.line = take_number(reader, UINT32_MAX);
    reader->failed |= !is_sound(policy, &rule, words);
    return ef_rule_copy(&rule);
}

bool ef_rules_decode(const char *bytes, size_t size, struct ef_policy *policy)
{
    struct reader reader = {.at = bytes, .left = size};
    size_t rule_bytes = 0;

    policy->name = ef_strdup(take_text(&reader, EF_POLICY_NAME_MAX));
    policy->mode = take_number(&reader, EF_MODE_COUNT - 1);
    policy->mode_written = take_number(&reader, 1);
    take_names(&reader, EF_GRANTS_MAX, &policy->grants);
    take_names(&reader, EF_REQUIRED_MAX, &policy->required);
    for (uint32_t count = take_number(&reader, EF_RULES_MAX); count && !reader.failed; count--) {
        struct ef_rule *rule = EF_APPEND(policy->rules, policy->rule_count);

        *rule = take_rule(&reader, policy);
        rule_bytes += ef_rule_size(rule);
        reader.failed |= rule_bytes > EF_RULE_BYTES_MAX;
    }
    if (!reader.failed && reader.left == 0)
        return true;
    ef_policy_clear(policy);
    return false;
}

/* The rules section of an image: little-endian 32-bit numbers, and strings that end with NUL. */
#include <endian.h>
#include <limits.h>
#include <string.h>

#include "automaton/pattern.h"
#include "base/strings.h"
#include "policy/image/format.h"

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

        put_number(writer, rule->keyword);
        put_text(writer, rule->name);
        put_number(writer, rule->value != NULL);
        if (rule->value)
            put_text(writer, rule->value);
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

/* Returns whether the parser could have made this rule. */
static bool is_sound(const struct ef_policy *policy, const struct ef_rule *rule)
{
    if (rule->keyword == EF_KEYWORD_SECRET)
        return rule->name[0] && ef_pattern_is_valid(rule->name) &&
               (!rule->value || ef_pattern_is_valid(rule->value));
    if (!is_name(rule->name) || (ef_rule_is_of_path(rule) && !ef_pattern_is_valid(rule->name)))
        return false;
    if (rule->keyword == EF_KEYWORD_HIDE)
        return !rule->value;
    if (rule->keyword == EF_KEYWORD_SHOW || rule->keyword == EF_KEYWORD_PROTECT)
        return !rule->value ||
               strcmp(rule->value,
                      rule->keyword == EF_KEYWORD_SHOW ? EF_READ_ONLY : EF_FROM_TOOLS) == 0;
    if (rule->keyword == EF_KEYWORD_INTERPRETER_PATH || rule->keyword == EF_KEYWORD_WRITE_PROTECTED)
        return !rule->value && ef_pattern_is_valid(rule->name);
    if (rule->keyword == EF_KEYWORD_LEND || rule->keyword == EF_KEYWORD_FOUND)
        return rule->value && is_name(rule->value) && ef_pattern_is_valid(rule->value) &&
               ef_rule_bit(policy, rule) != EF_NO_BIT;
    if (rule->keyword == EF_KEYWORD_SEAL)
        return !rule->value && strcmp(rule->name, "*") == 0;
    if (ef_keyword_takes_patterns(rule->keyword))
        return ef_pattern_is_valid(rule->name) &&
               (!rule->value || ef_pattern_is_valid(rule->value));
    if (ef_keyword_is_grant(rule->keyword)) {
        if (ef_bit_find(&policy->grants, rule->name) == EF_NO_BIT)
            return false;
        if (rule->keyword == EF_KEYWORD_GRANT)
            return !rule->value;
        return rule->value && rule->value[0] && ef_pattern_is_valid(rule->value);
    }
    if (rule->keyword == EF_KEYWORD_REQUIRE)
        return !rule->value && ef_bit_find(&policy->required, rule->name) != EF_NO_BIT;
    return !rule->value == (rule->keyword == EF_KEYWORD_PRIVATE);
}

static void take_rule(struct reader *reader, struct ef_rule *rule)
{
    /* A pattern may hold a backslash for each byte of its word. */
    const size_t longest = 2 * (size_t)EF_WORD_MAX;

    rule->keyword = take_number(reader, EF_KEYWORD_COUNT - 1);
    rule->name = ef_strdup(take_text(reader, longest));
    if (take_number(reader, 1))
        rule->value = ef_strdup(take_text(reader, longest));
    rule->file = ef_strdup(take_text(reader, NAME_MAX));
    rule->line = take_number(reader, UINT32_MAX);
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

        take_rule(&reader, rule);
        rule_bytes += ef_rule_size(rule);
        reader.failed |= !is_sound(policy, rule) || rule_bytes > EF_RULE_BYTES_MAX;
    }
    if (!reader.failed && reader.left == 0)
        return true;
    ef_policy_clear(policy);
    return false;
}

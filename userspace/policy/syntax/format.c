#include "policy/syntax/format.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "automaton/pattern.h"
#include "base/escape.h"
#include "base/text.h"
#include "policy/syntax/mistakes.h"

static bool needs_quotes(const char *pattern)
{
    size_t name_length = strcspn(pattern, "=");

    if (ef_mistakes_is_reserved(pattern) || strchr(".%", pattern[0]) ||
        strncmp(pattern, "//", 2) == 0 || memchr(pattern, ':', name_length))
        return true;
    if (pattern[name_length] == '=' && pattern[name_length + 1] == '\0')
        return true;
    for (; *pattern; pattern++) {
        if (!isalnum((unsigned char)*pattern) && !strchr("_*?\\=/.:@%+-", *pattern))
            return true;
    }
    return false;
}

static char *format_pattern(const char *pattern)
{
    bool quoted = needs_quotes(pattern);
    char *word = ef_alloc(strlen(pattern) + 2, 2);
    char *out = word;

    if (quoted)
        *out++ = '"';
    for (; *pattern; pattern++) {
        if (*pattern == '"' || *pattern == '$' ||
            ((unsigned char)*pattern >= 0x80 && ef_text_blank(pattern) > 0))
            *out++ = '\\';
        *out++ = *pattern;
    }
    if (quoted)
        *out = '"';
    return word;
}

int ef_name_format(const char *name, char **word)
{
    if (*name == '\0' || strchr(name, '='))
        return -EINVAL;
    if (strlen(name) > EF_WORD_MAX)
        return -ENAMETOOLONG;
    if (!ef_text_is_printable(name, strlen(name)))
        return -EILSEQ;

    EF_FREE char *pattern = ef_pattern_quote(name);

    *word = format_pattern(pattern);
    return 0;
}

static char *as_pattern(const struct ef_rule *rule, const char *part)
{
    return ef_keyword_takes_patterns(rule->keyword) ? ef_strdup(part) : ef_pattern_quote(part);
}

/* What a path starts with keeps its meaning, and needs no quotes. */
static char *format_path(const char *pattern)
{
    if (ef_path_is_bare_name(pattern))
        return *pattern == '.' && pattern[1] && !needs_quotes(pattern + 1)
                   ? ef_strdup(pattern)
                   : format_pattern(pattern);

    size_t start = *pattern == '$' ? strcspn(pattern, "/") : strspn(pattern, "~.");
    EF_FREE char *rest = pattern[start] ? format_pattern(pattern + start) : ef_strdup("");

    return ef_format("%.*s%s", (int)start, pattern, rest);
}

static char *format_secret(const struct ef_value_rule *secret)
{
    EF_FREE char *shape = format_pattern(secret->shape);
    EF_FREE char *exception = secret->exception ? format_pattern(secret->exception) : NULL;

    return exception ? ef_format("%s except %s", shape, exception) : EF_TAKE(shape);
}

static char *format_variable(const struct ef_rule *rule, bool with_value)
{
    EF_FREE char *name = as_pattern(rule, rule->variable.name);
    EF_FREE char *name_word = format_pattern(name);

    if (!rule->variable.value)
        return EF_TAKE(name_word);
    if (!with_value)
        return ef_format("%s=...", name_word);

    EF_FREE char *value = as_pattern(rule, rule->variable.value);
    EF_FREE char *both = ef_format("%s=%s", name, value);

    return format_pattern(both);
}

static char *format_words(const struct ef_rule *rule, bool with_value)
{
    if (rule->secret.shape)
        return with_value ? format_secret(&rule->secret) : ef_strdup("...");

    if (rule->send.name)
        return ef_format(needs_quotes(rule->send.target) ? "%s to \"%s\"" : "%s to %s",
                         rule->send.name, rule->send.target);

    const struct ef_rule_words words = ef_rule_words(rule);
    EF_FREE char *subject = rule->variable.name  ? format_variable(rule, with_value)
                            : rule->path.pattern ? format_path(rule->path.pattern)
                                                 : format_pattern(words.subject);

    if (rule->keyword == EF_KEYWORD_MASK_FOLDER && subject[strlen(subject) - 1] != '/')
        return ef_format("%s/", subject);
    if (!words.detail || rule->variable.value)
        return EF_TAKE(subject);
    if (!rule->program.pattern)
        return ef_format("%s %s", subject, words.detail);

    EF_FREE char *program = format_pattern(rule->program.pattern);

    return ef_format("%s %s %s", subject, rule->keyword == EF_KEYWORD_GRANT_UNDER ? "under" : "to",
                     program);
}

char *ef_rule_format(const struct ef_rule *rule, bool with_value)
{
    if (rule->keyword == EF_KEYWORD_SEAL)
        return ef_strdup(ef_keyword_name(rule->keyword));

    EF_FREE char *words = format_words(rule, with_value);

    if (ef_text_is_printable(words, strlen(words)))
        return ef_format("%s %s", ef_keyword_name(rule->keyword), words);

    EF_FREE char *escaped = ef_escape_text(words);

    return ef_format("(unprintable) %s %s", ef_keyword_name(rule->keyword), escaped);
}

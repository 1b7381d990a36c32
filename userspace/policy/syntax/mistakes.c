#include "policy/syntax/mistakes.h"

#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "base/text.h"
#include "policy/names.h"

static bool is_bare(const struct ef_word *word, size_t at, const char *bytes)
{
    return at < word->length && word->quotings[at] == EF_QUOTING_BARE &&
           strchr(bytes, word->bytes[at]);
}

static bool name_has_bare(const struct ef_word *word, const char *bytes)
{
    for (size_t at = 0; at < word->name_length; at++) {
        if (is_bare(word, at, bytes))
            return true;
    }
    return false;
}

static bool name_has_bare_non_ascii(const struct ef_word *word)
{
    for (size_t at = 0; at < word->name_length; at++) {
        if ((unsigned char)word->bytes[at] >= 0x80 && word->quotings[at] == EF_QUOTING_BARE)
            return true;
    }
    return false;
}

static const char *find_mistake(const struct ef_word *word)
{
    size_t last = word->name_length - 1;
    size_t value = word->name_length + 1;

    if (is_bare(word, 0, "'`") || is_bare(word, value, "'`"))
        return "only double quotes quote; use \"";
    if (is_bare(word, 0, "%") && last > 1 && is_bare(word, last, "%"))
        return "a policy expands no variables; write the name without '%'";
    if (is_bare(word, 0, "/") && is_bare(word, 1, "/"))
        return "a comment starts with '#'";
    if (is_bare(word, 0, "!"))
        return "'!' does not negate; write a 'deny' line";
    if (name_has_bare(word, ";") || is_bare(word, word->length - 1, ";"))
        return "a ';' ends nothing here; part words with blanks or commas, start a comment with "
               "'#', or put the word in double quotes if the ';' is meant";
    if (is_bare(word, last, ":"))
        return "a ':' after a name; write NAME=VALUE, or put the word in double quotes if the ':' "
               "is meant";
    if (is_bare(word, value, "~") && is_bare(word, value + 1, "/"))
        return "a policy does not expand '~'; write the whole path, or '\\~' for a tilde";
    return NULL;
}

/* Returns why the name will probably never match what its writer meant, or NULL. */
static const char *find_doubt(const struct ef_word *word)
{
    if (name_has_bare(word, "[]{}|^") || is_bare(word, word->name_length - 1, "$") ||
        (is_bare(word, 0, ".") && is_bare(word, 1, "*+")))
        return "only '*' and '?' are wildcards; list the alternatives, or put the word in double "
               "quotes if the name is meant as it stands";
    if (is_bare(word, word->name_length - 1, "#"))
        return "this '#' is part of the name; put a blank before a comment, or the word in double "
               "quotes if the name is meant as it stands";
    return NULL;
}

/*
 * A `mistake` is always an error. A `doubt` says that the rule probably matches nothing, which is
 * an error in a rule that is meant to keep something out, and only a warning in any other.
 */
static bool report(struct ef_diagnostics *diagnostics, const struct ef_word *word,
                   enum ef_keyword keyword, const char *mistake, const char *doubt)
{
    if (!mistake && (keyword == EF_KEYWORD_DENY || keyword == EF_KEYWORD_SUSPECT ||
                     ef_keyword_is_grant(keyword)))
        mistake = doubt;
    if (mistake)
        ef_diagnose_error(diagnostics, &word->location, "%s", mistake);
    else if (doubt)
        ef_diagnose_warning(diagnostics, &word->location, "%s", doubt);
    return !mistake;
}

bool ef_mistakes_check_word(struct ef_diagnostics *diagnostics, const struct ef_word *word,
                            enum ef_keyword keyword)
{
    if (!report(diagnostics, word, keyword, find_mistake(word), find_doubt(word)))
        return false;
    if (name_has_bare_non_ascii(word))
        ef_diagnose_warning(diagnostics, &word->location,
                            "this name has a character outside ASCII; retype it, or put the word "
                            "in double quotes if that is meant");
    return true;
}

/* MODE, INCLUDE and the like are real names, so most of these count only in lower case. */
static bool starts_a_line(const char *text)
{
    static const char *const any_case[] = {"allow", "deny", "grant"};
    static const char *const lower_case[] = {"local",   "require", "set",  "pin",
                                             "private", "include", "mode", "except"};

    for (size_t i = 0; i < EF_COUNT(any_case); i++) {
        if (strcasecmp(text, any_case[i]) == 0)
            return true;
    }
    for (size_t i = 0; i < EF_COUNT(lower_case); i++) {
        if (strcmp(text, lower_case[i]) == 0)
            return true;
    }
    return false;
}

static bool is_preposition(const char *text)
{
    return strcasecmp(text, "to") == 0 || strcasecmp(text, "under") == 0;
}

bool ef_mistakes_is_reserved(const char *name)
{
    return starts_a_line(name) || is_preposition(name);
}

static const char *find_mistake_before(const struct ef_word *word, const struct ef_word *next,
                                       enum ef_keyword keyword)
{
    if (starts_a_line(word->bytes))
        return "this word would be taken as a name; give each keyword its own line, and "
               "exceptions a 'deny' line, or put the word in double quotes if it is a name";
    if (!ef_keyword_entitles(keyword) && is_preposition(word->bytes) && strchr(next->bytes, '/'))
        return "only 'grant' takes programs; write 'grant NAME... to PROGRAM...'";
    return NULL;
}

static const char *find_doubt_before(const struct ef_word *word, const struct ef_word *next)
{
    if (word->name_length > 0 && word->name_length + 1 == word->length &&
        next->name_length == next->length)
        return "this value is empty, and the next word is another name; remove the blank, or "
               "write NAME=\"\" if that is meant";
    return NULL;
}

bool ef_mistakes_check_line(struct ef_diagnostics *diagnostics, const struct ef_word *words,
                            size_t count, enum ef_keyword keyword)
{
    for (const struct ef_word *word = words; word + 1 < words + count; word++) {
        if (word->plain &&
            !report(diagnostics, word, keyword, find_mistake_before(word, word + 1, keyword),
                    find_doubt_before(word, word + 1)))
            return false;
    }
    return true;
}

static const char *guess_keyword(const struct ef_word *word)
{
    static const char *const synonyms[][2] = {
        {"block", "deny"},
        {"forbid", "deny"},
        {"unset", "deny"},
        {"disallow", "deny"},
        {"reject", "deny"},
        {"permit", "allow"},
        {"keep", "allow"},
        {"pass", "allow"},
        {"use", "include"},
        {"import", "include"},
        {"source", "include"},
        {"extends", "include"},
        {"sealed", "include sealed"},
    };
    struct ef_suggestion suggestion = {.typed = word->bytes};

    for (size_t i = 0; i < EF_COUNT(synonyms); i++) {
        if (strcmp(word->bytes, synonyms[i][0]) == 0)
            return synonyms[i][1];
    }
    ef_suggestion_offer(&suggestion, "mode");
    ef_suggestion_offer(&suggestion, "include");
    for (enum ef_keyword keyword = 0; keyword < EF_KEYWORD_COUNT; keyword++) {
        if (ef_keyword_is_written(keyword))
            ef_suggestion_offer(&suggestion, ef_keyword_name(keyword));
    }
    /* A longer word that only starts as a keyword does, such as PRIVATE_KEY, is a name. */
    return suggestion.distance <= 4 && !strchr(word->bytes, '_') ? suggestion.best : NULL;
}

/* The user may have named a file of secrets, so at most the line's first word is shown. */
void ef_mistakes_report_keyword(struct ef_diagnostics *diagnostics, const struct ef_word *word)
{
    struct ef_location location = word->location;
    const char *rest = ef_text_skip_blanks(location.text + location.offset + location.length);
    EF_FREE char *name = ef_copy(word->bytes, word->name_length);
    bool assigns = word->name_length < word->length || *rest == '=';
    const char *guess = assigns ? NULL : guess_keyword(word);
    bool is_name = word->plain && ef_name_looks_conventional(name);

    if (word->plain &&
        (guess || is_name || ef_mistakes_is_reserved(name) || !strcmp(name, "export")))
        location.visible = location.offset + (uint32_t)word->name_length;
    if (assigns && ef_mistakes_is_reserved(name))
        ef_diagnose_error(diagnostics, &location, "a keyword takes no '='; put a blank after it");
    else if (assigns || ef_word_is(word, "export"))
        ef_diagnose_error(diagnostics, &location,
                          "an assignment is not a rule; write 'allow NAME' to let the variable in, "
                          "or 'set NAME=VALUE' to give it a value");
    else if (guess)
        ef_diagnose_error(diagnostics, &location, "unknown keyword; did you mean '%s'?", guess);
    else if (is_name)
        ef_diagnose_error(diagnostics, &location,
                          "a name without a keyword; write 'allow %s' or 'deny %s'", name, name);
    else
        ef_diagnose_error(
            diagnostics, &location,
            "unknown keyword; start the line with allow, local, deny, grant, "
            "require, set, pin, private, suspect, harmless, secret, seal, hide, "
            "mask, show, lend, send, protect, include or mode, or with '#' for a comment");
}

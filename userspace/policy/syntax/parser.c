#include "policy/syntax/parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "automaton/pattern.h"
#include "base/digest.h"
#include "base/suggest.h"
#include "base/text.h"
#include "policy/syntax/line.h"
#include "policy/syntax/mistakes.h"
#include "policy/syntax/path_line.h"
#include "policy/syntax/path_word.h"
#include "policy/syntax/send_line.h"

void ef_document_clear(struct ef_document *document)
{
    for (size_t i = 0; i < document->clause_count; i++)
        ef_rule_clear(&document->clauses[i].rule);
    for (size_t i = 0; i < document->include_count; i++)
        free(document->includes[i].policy);
    free(document->clauses);
    free(document->includes);
    free(document->path);
    ef_strings_clear(&document->lines);
    *document = (struct ef_document){0};
}

/* The detail is all of another word, as a pattern. */
static void add_pair(const struct ef_line *line, const struct ef_word *word,
                     enum ef_keyword keyword, const char *subject, const struct ef_word *detail)
{
    EF_FREE char *pattern = ef_word_pattern(detail, 0, detail->length);

    ef_line_add_rule(line, word, keyword, subject, pattern);
}

static bool has_wildcard(const struct ef_word *word, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        if (strchr("*?", word->bytes[i]) && word->quotings[i] != EF_QUOTING_ESCAPED)
            return true;
    }
    return false;
}

static bool check_word(const struct ef_line *line, const struct ef_word *word,
                       enum ef_keyword keyword)
{
    bool has_value = word->name_length < word->length;
    bool needs_value = keyword == EF_KEYWORD_SET || keyword == EF_KEYWORD_PIN;

    if (word->name_length == 0)
        return ef_line_refuse(line, word,
                              has_value
                                  ? "an empty name; write NAME=VALUE with no blank around the '='"
                                  : "an empty name; put a name between the quotes");
    if (has_value && word->quotings[word->name_length] == EF_QUOTING_ESCAPED)
        return ef_line_refuse(line, word,
                              "no name can hold an '='; remove the backslash before it");
    if (!ef_mistakes_check_word(line->diagnostics, word, keyword))
        return false;
    if (ef_keyword_takes_patterns(keyword))
        return true;
    if (has_wildcard(word, 0, word->name_length))
        return ef_line_refuse(
            line, word,
            "only 'allow', 'local' and 'deny' take wildcards in a name; list each name");
    if (needs_value && !has_value)
        return ef_line_refuse(
            line, word,
            "a name without a value; write NAME=VALUE, in double quotes if the value "
            "holds a blank");
    if (!needs_value && has_value)
        return ef_line_refuse(line, word,
                              "this line takes names only; remove the '=' and the value");
    if (keyword == EF_KEYWORD_PIN && has_wildcard(word, word->name_length, word->length))
        ef_diagnose_warning(line->diagnostics, &word->location,
                            "'pin' takes '*' and '?' literally; use 'allow' for a pattern, or a "
                            "backslash if they are meant");
    return true;
}

static char *part_of(const struct ef_word *word, size_t first, size_t end, enum ef_keyword keyword)
{
    return ef_keyword_takes_patterns(keyword) ? ef_word_pattern(word, first, end)
                                              : ef_copy(word->bytes + first, end - first);
}

static void parse_rules(const struct ef_line *line, enum ef_keyword keyword)
{
    for (size_t i = 0; i < line->count && !line->document->full; i++) {
        const struct ef_word *word = &line->words[i];
        size_t split = word->name_length;

        /* In `A = x` the fault is the `=`. Its neighbours are no errors of their own. */
        if (i + 1 < line->count && split == word->length && word[1].bytes[0] == '=')
            continue;
        if (check_word(line, word, keyword)) {
            EF_FREE char *name = part_of(word, 0, split, keyword);
            EF_FREE char *value =
                split < word->length ? part_of(word, split + 1, word->length, keyword) : NULL;

            ef_line_add_rule(line, word, keyword, name, value);
        } else if (split == 0 || !ef_keyword_takes_patterns(keyword)) {
            return;
        }
    }
}

static bool check_program(const struct ef_line *line, const struct ef_word *word)
{
    if (ef_word_is_preposition(word))
        return ef_line_refuse(line, word, "a grant has one 'to' or 'under'; start another line");
    if (word->bytes[0] != '/' && !(word->length > 0 && has_wildcard(word, 0, 1)))
        return ef_line_refuse(
            line, word,
            "a program is an absolute path, or a pattern of one; start it with '/', as "
            "neither PATH nor '~' is looked up");
    if (word->bytes[word->length - 1] == '/')
        return ef_line_refuse(line, word,
                              "a program is a file; add '*' for all that a folder holds");
    return true;
}

/*
 * Returns what a grant's word stands for, a name or the pattern of a path, or NULL after an error.
 */
static char *take_granted(const struct ef_line *line, const struct ef_word *word)
{
    bool is_path = strchr(word->bytes, '/') && word->name_length == word->length;

    if (word > line->words && is_path != !!strchr(line->words->bytes, '/')) {
        ef_line_refuse(line, word,
                       is_path
                           ? "a '/' in a granted name; put 'to' or 'under' before a program"
                           : "a name among paths; give names a line of their own, and write a file "
                             "here as ./NAME");
        return NULL;
    }
    if (is_path)
        return ef_path_word_parse(line->diagnostics, word);
    return check_word(line, word, EF_KEYWORD_GRANT) ? ef_strdup(word->bytes) : NULL;
}

static void parse_plain_grant(const struct ef_line *line)
{
    for (size_t i = 0; i < line->count && !line->document->full; i++) {
        /* In `A = x` the fault is the `=`. */
        if (i + 1 < line->count && line->words[i + 1].bytes[0] == '=')
            continue;

        EF_FREE char *granted = take_granted(line, &line->words[i]);

        if (!granted)
            return;
        ef_line_add_rule(line, &line->words[i], EF_KEYWORD_GRANT, granted, NULL);
    }
}

static void parse_grant(const struct ef_line *line)
{
    EF_AUTO(ef_strings_clear) struct ef_strings granted = {0};
    const struct ef_word *words = line->words;
    size_t names = 0;
    bool sound = true;

    while (names < line->count && !ef_word_is_preposition(&words[names]))
        names++;
    if (names == line->count) {
        parse_plain_grant(line);
        return;
    }
    if (names == 0 || names + 1 == line->count)
        sound = ef_line_refuse(
            line, &words[names],
            "write 'grant NAME... to PROGRAM...' or 'grant NAME... under PROGRAM...'");
    for (size_t i = 0; i < names; i++) {
        EF_FREE char *name = take_granted(line, &words[i]);

        sound &= name != NULL;
        ef_strings_add(&granted, name ? name : "");
    }
    for (size_t i = names + 1; i < line->count; i++)
        sound &= check_program(line, &words[i]);

    enum ef_keyword keyword =
        ef_word_is(&words[names], "to") ? EF_KEYWORD_GRANT_TO : EF_KEYWORD_GRANT_UNDER;

    for (size_t i = 0; sound && i < granted.count; i++) {
        for (size_t j = names + 1; j < line->count && !line->document->full; j++)
            add_pair(line, &words[j], keyword, granted.items[i], &words[j]);
    }
}

static bool check_client(const struct ef_line *line, const struct ef_word *word)
{
    if (word->name_length < word->length)
        return ef_line_refuse(line, word,
                              "a program's path cannot hold an '='; match that byte with '?'");
    if (word->length > 0 && !strchr(word->bytes, '/') && !ef_word_is_preposition(word) &&
        !has_wildcard(word, 0, word->length))
        return true;
    return check_program(line, word);
}

static void parse_lend(const struct ef_line *line)
{
    const struct ef_word *end = line->words + line->count;
    const struct ef_word *to = line->words;
    bool sound = true;

    while (to < end && !ef_word_is_preposition(to))
        to++;
    if (to == line->words || to + 1 >= end || !ef_word_is(to, "to")) {
        ef_line_refuse(line, to < end ? to : line->keyword,
                       "write 'lend NAME... to PROGRAM...' or 'lend PATH... to PROGRAM...'");
        return;
    }
    for (const struct ef_word *program = to + 1; program < end; program++)
        sound &= check_client(line, program);
    for (const struct ef_word *word = line->words; word < to; word++) {
        EF_FREE char *lent = take_granted(line, word);

        for (const struct ef_word *program = to + 1;
             lent && sound && program < end && !line->document->full; program++)
            add_pair(line, program, EF_KEYWORD_LEND, lent, program);
    }
}

/* As `deny` would take it: *_TOKEN, API_KEY, STRIPE_* or API_KEY=value, but not AKIA*. */
static bool is_meant_as_name(const char *pattern)
{
    EF_FREE char *start = ef_copy(pattern, strcspn(pattern, "*?="));

    return pattern[0] == '*' ||
           (start[0] && start[strspn(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] == '\0' &&
            (strchr(start, '_') || !strchr("*?", pattern[strlen(start)]) ||
             ef_pattern_is_exact(pattern)));
}

/* A pattern without exceptions is one rule, and otherwise there is one for each exception. */
static void parse_secret(const struct ef_line *line)
{
    const struct ef_word *words = line->words;
    size_t values = 0;

    while (values < line->count && !ef_word_is(&words[values], "except"))
        values++;
    if (values == 0 || values + 1 == line->count) {
        ef_line_refuse(line, &words[values],
                       "write 'secret VALUE...' or 'secret VALUE... except ENDING...'");
        return;
    }
    for (const struct ef_word *word = words; word < words + values && !line->document->full;
         word++) {
        EF_FREE char *value = ef_word_pattern(word, 0, word->length);

        if (word->length == 0)
            ef_line_refuse(line, word, "an empty value is no secret; remove it");
        else if (is_meant_as_name(value))
            ef_line_refuse(
                line, word,
                "'secret' takes values by how they start, such as ghp_*; for a name, write 'deny'");
        else if (values == line->count)
            ef_line_add_rule(line, word, EF_KEYWORD_SECRET, value, NULL);
        else if (value[ef_pattern_stem_length(value)] == '\0')
            ef_line_refuse(line, word,
                           "an exception stands for a pattern's last '*'; end this one with it");
        for (size_t i = values + 1; i < line->count && !line->document->full; i++)
            add_pair(line, word, EF_KEYWORD_SECRET, value, &words[i]);
    }
}

static void parse_approval(const struct ef_line *line)
{
    const struct ef_word *digest = &line->words[line->count - 1];

    if (line->count != 2 || line->words->name_length < line->words->length ||
        line->words->length == 0 || digest->length != EF_DIGEST_LENGTH ||
        strspn(digest->bytes, "0123456789abcdef") != EF_DIGEST_LENGTH)
        ef_line_refuse(line, digest,
                       "write 'approve NAME DIGEST'; `envfence allow server NAME` makes that line");
    else
        ef_line_add_rule(line, line->words, EF_KEYWORD_APPROVE, line->words->bytes, digest->bytes);
}

static void parse_mode(const struct ef_line *line)
{
    struct ef_document *document = line->document;
    const struct ef_word *word = &line->words[0];
    struct ef_suggestion suggestion = {.typed = word->bytes};

    if (document->has_mode) {
        ef_line_refuse(line, line->keyword, "a second 'mode' line; keep one");
        ef_diagnose_note(line->diagnostics, &document->mode_location, "the first is here");
    } else if (ef_mode_parse(word->bytes, &document->mode) < 0) {
        for (enum ef_mode mode = 0; mode < EF_MODE_COUNT; mode++)
            ef_suggestion_offer(&suggestion, ef_mode_name(mode));
        if (suggestion.best)
            ef_diagnose_error(line->diagnostics, &word->location,
                              "unknown mode; did you mean '%s'?", suggestion.best);
        else
            ef_line_refuse(line, word,
                           "unknown mode; write 'mode enforce', 'mode audit' or 'mode strip'");
    } else if (line->count > 1) {
        ef_line_refuse(line, &line->words[1], "'mode' takes one word; remove the rest");
    } else {
        document->has_mode = true;
        document->mode_location = word->location;
    }
}

static void parse_includes(const struct ef_line *line)
{
    struct ef_document *document = line->document;

    for (const struct ef_word *word = line->words; word < line->words + line->count; word++) {
        if (word->name_length < word->length &&
            word->quotings[word->name_length] == EF_QUOTING_BARE) {
            ef_line_refuse(
                line, word,
                "'include' takes names and paths; put a path with an '=' in double quotes");
            return;
        }
    }
    for (size_t i = 0; i < line->count; i++)
        *EF_APPEND(document->includes, document->include_count) = (struct ef_include){
            .policy = ef_strdup(line->words[i].bytes),
            .location = line->words[i].location,
        };
}

/* Returns EF_KEYWORD_COUNT for a word that starts no rule. */
static enum ef_keyword find_keyword(const struct ef_word *word)
{
    enum ef_keyword keyword = 0;

    while (keyword < EF_KEYWORD_COUNT &&
           !(ef_keyword_is_written(keyword) && ef_word_is(word, ef_keyword_name(keyword))))
        keyword++;
    return keyword;
}

static void parse_words(const struct ef_line *line)
{
    enum ef_keyword keyword = find_keyword(line->keyword);

    if (keyword == EF_KEYWORD_SEAL && line->count > 0)
        ef_line_refuse(line, line->words,
                       "'seal' takes no word; to keep a socket open, add a 'show' line");
    else if (keyword == EF_KEYWORD_SEAL)
        ef_line_add_rule(line, line->keyword, keyword, "*", NULL);
    else if (line->count == 0)
        ef_line_refuse(line, line->keyword,
                       "nothing follows this keyword; finish the line, or remove it");
    else if (ef_word_is(line->keyword, "mode"))
        parse_mode(line);
    else if (ef_word_is(line->keyword, "include"))
        parse_includes(line);
    else if (ef_keyword_takes_only_paths(keyword))
        ef_path_line_parse(line, keyword);
    else if (keyword == EF_KEYWORD_SEND)
        ef_send_line_parse(line);
    else if (keyword == EF_KEYWORD_APPROVE)
        parse_approval(line);
    else if (keyword == EF_KEYWORD_SECRET)
        parse_secret(line);
    else if (!ef_mistakes_check_line(line->diagnostics, line->words, line->count, keyword))
        return;
    else if (keyword == EF_KEYWORD_GRANT)
        parse_grant(line);
    else if (keyword == EF_KEYWORD_LEND)
        parse_lend(line);
    else
        parse_rules(line, keyword);
}

/*
 * Once a line is wrong, any word after an `=` may be the rest of a value, so nothing from there on
 * is shown. Nor is a comment, nor a value whose `=` was forgotten.
 */
static uint32_t count_visible(const struct ef_word *keyword)
{
    const char *text = keyword->location.text;
    size_t end = keyword->location.offset + keyword->location.length;

    if (ef_word_is(keyword, "secret"))
        return (uint32_t)end;
    if (ef_word_is(keyword, "set") || ef_word_is(keyword, "pin")) {
        end = (size_t)(ef_text_skip_blanks(text + end) - text);
        end += strspn(text + end, "\"'$");
        while (isalnum((unsigned char)text[end]) || (text[end] && strchr("_.*?", text[end])))
            end++;
    } else {
        while (text[end] && text[end] != '=' &&
               (text[end] != '#' || isalnum((unsigned char)text[end - 1])))
            end++;
    }
    return (uint32_t)(end + (text[end] == '='));
}

void ef_document_parse_line(struct ef_document *document, const char *text, uint32_t number,
                            struct ef_diagnostics *diagnostics)
{
    EF_AUTO(ef_words_clear) struct ef_words words = {0};

    ef_strings_add(&document->lines, text);

    const char *kept = document->lines.items[document->lines.count - 1];
    struct ef_lexer lexer = {
        .diagnostics = diagnostics,
        .line = {.path = document->path, .text = kept, .line = number},
        .at = kept,
    };
    int result = ef_lexer_next(&lexer, &words);

    if (result <= 0)
        return;
    if (find_keyword(words.items) == EF_KEYWORD_COUNT && !ef_word_is(words.items, "mode") &&
        !ef_word_is(words.items, "include")) {
        ef_mistakes_report_keyword(diagnostics, words.items);
        return;
    }
    lexer.line.visible = words.items->location.visible = count_visible(words.items);
    if (ef_keyword_takes_only_paths(find_keyword(words.items)))
        lexer.paths = EF_PATHS_ALL;
    else if (ef_word_is(words.items, "grant") || ef_word_is(words.items, "lend"))
        lexer.paths = EF_PATHS_WITH_SLASH;
    while (result > 0)
        result = ef_lexer_next(&lexer, &words);
    if (result == 0)
        parse_words(&(struct ef_line){document, diagnostics, words.items, words.items + 1,
                                      words.count - 1});
}

void ef_document_parse(struct ef_document *document, const char *text,
                       struct ef_diagnostics *diagnostics)
{
    for (uint32_t number = 1; *text && !document->full; number++) {
        size_t length = strcspn(text, "\n");
        EF_FREE char *line = ef_copy(text, length);

        if (length > 0)
            ef_document_parse_line(document, line, number, diagnostics);
        text += length + (text[length] == '\n');
    }
}

#include "policy/syntax/path_line.h"

#include <string.h>

#include "base/suggest.h"
#include "policy/syntax/path_word.h"

bool ef_keyword_takes_only_paths(enum ef_keyword keyword)
{
    return keyword == EF_KEYWORD_SHOW || keyword == EF_KEYWORD_HIDE || keyword == EF_KEYWORD_MASK ||
           keyword == EF_KEYWORD_PROTECT;
}

static bool takes_from_tools(enum ef_keyword keyword)
{
    return keyword == EF_KEYWORD_PROTECT || keyword == EF_KEYWORD_MASK;
}

/* Returns the words that end the line, or NULL, and counts the paths before. */
static const char *find_ending(const struct ef_line *line, enum ef_keyword keyword, size_t *paths)
{
    const struct ef_word *last = &line->words[line->count - 1];

    *paths = line->count;
    if (keyword == EF_KEYWORD_SHOW && *paths > 1 && ef_word_is(last, EF_READ_ONLY)) {
        *paths -= 1;
        return EF_READ_ONLY;
    }
    if (takes_from_tools(keyword) && *paths > 2 && ef_word_is(last - 1, "from") &&
        ef_word_is(last, "tools")) {
        *paths -= 2;
        return EF_FROM_TOOLS;
    }
    return NULL;
}

/*
 * Each of these would otherwise be taken for a file's bare name. Returns why it is none, or NULL.
 */
static const char *find_stray_word(const struct ef_word *word, enum ef_keyword keyword)
{
    struct ef_suggestion suggestion = {.typed = word->bytes};
    bool is_stray =
        ef_word_is_preposition(word) || ef_word_is(word, "from") || ef_word_is(word, "except");

    if (!strchr(word->bytes, '/'))
        ef_suggestion_offer(&suggestion, EF_READ_ONLY);
    if (takes_from_tools(keyword) && (is_stray || ef_word_is(word, "tools")))
        return keyword == EF_KEYWORD_MASK
                   ? "write 'mask PATH...' or 'mask PATH... from tools'"
                   : "write 'protect PATH...' or 'protect PATH... from tools'";
    if (word->plain && suggestion.best)
        return "write 'show PATH... read-only', or put the word in double quotes if it is a file's "
               "name";
    if (is_stray)
        return "this line is for the whole fence, and takes only paths; write 'lend PATH... to "
               "PROGRAM...' or 'grant PATH...' for some programs only";
    return NULL;
}

/* Without this, `mask ~` and `mask .` would close every file until `run` had read it. */
static bool names_folder(const struct ef_word *word)
{
    return word->length > 0 && (word->bytes[word->length - 1] == '/' ||
                                strcmp(word->bytes, "~") == 0 || strcmp(word->bytes, ".") == 0);
}

static const char *find_mistake(const struct ef_word *word, enum ef_keyword keyword,
                                const char *ending)
{
    const char *mistake = find_stray_word(word, keyword);

    if (mistake)
        return mistake;
    if (keyword == EF_KEYWORD_MASK && word->bytes[0] == '@')
        return "an abstract socket has no contents to mask; write 'hide'";
    if (keyword == EF_KEYWORD_MASK && ending && names_folder(word))
        return "'from tools' is for files; remove it, or this folder's last '/'";
    if ((ending || keyword == EF_KEYWORD_PROTECT) && word->bytes[0] == '@')
        return "an abstract socket is no file, and cannot be changed; remove it";
    return NULL;
}

void ef_path_line_parse(const struct ef_line *line, enum ef_keyword keyword)
{
    size_t count = 0;
    const char *ending = find_ending(line, keyword, &count);

    for (const struct ef_word *word = line->words;
         word < line->words + count && !line->document->full; word++) {
        const char *mistake = find_mistake(word, keyword, ending);

        if (mistake) {
            ef_line_refuse(line, word, mistake);
            return;
        }

        EF_FREE char *path = ef_path_word_parse(line->diagnostics, word);
        bool is_searched = keyword == EF_KEYWORD_MASK && names_folder(word);

        if (path)
            ef_line_add_rule(line, word, is_searched ? EF_KEYWORD_MASK_FOLDER : keyword, path,
                             ending);
    }
}

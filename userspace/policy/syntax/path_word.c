#include "policy/syntax/path_word.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/strings.h"
#include "policy/policy.h"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static bool is_variable(const char *start)
{
    return start[0] == '$' && start[1] && !isdigit((unsigned char)start[1]) &&
           start[1 + strspn(start + 1, NAME_BYTES)] == '\0';
}

/* Takes the braces off `${NAME}`. */
static void unbrace(char *start)
{
    size_t length = strlen(start);

    if (strncmp(start, "${", 2) == 0 && start[length - 1] == '}') {
        memmove(start + 1, start + 2, length - 3);
        start[length - 2] = '\0';
    }
}

static const char *find_mistake(const struct ef_word *word)
{
    for (size_t i = 0; i < word->length; i++) {
        if (word->quotings[i] == EF_QUOTING_BARE && strchr("[];", word->bytes[i]))
            return "only '*' and '?' are wildcards, and a ';' ends nothing; put the path in double "
                   "quotes if it is meant as it stands";
        if (word->bytes[i] == '*' && word->bytes[i + 1] == '*' &&
            word->quotings[i] != EF_QUOTING_ESCAPED)
            return "'**' has no meaning here; a folder stands for all below it";
    }
    for (size_t i = 0; i < word->length; i++) {
        if (word->quotings[i] == EF_QUOTING_BARE && word->bytes[i] == '{' &&
            !(i == 1 && word->bytes[0] == '$'))
            return "braces list no alternatives here; write each path, or put this one in double "
                   "quotes";
    }
    if (word->name_length < word->length)
        return "a path cannot hold an '='; match that byte with '?'";
    return NULL;
}

/* Returns NULL, or what is wrong. */
static const char *split(char *pattern, struct ef_strings *parts)
{
    char *start = strsep(&pattern, "/");

    unbrace(start);
    if (!(pattern && !*start) && strcmp(start, "~") != 0 && strcmp(start, ".") != 0 &&
        !is_variable(start))
        return "a path starts with '/', '~/', './' or '$NAME/', and an abstract socket with '@'; a "
               "file's name in any folder has no '/'";
    ef_strings_add(parts, start);
    for (const char *part; (part = strsep(&pattern, "/"));) {
        if (strcmp(part, "..") == 0)
            return "a path cannot hold '..'; write it in full";
        if (*part && strcmp(part, ".") != 0)
            ef_strings_add(parts, part);
    }
    return NULL;
}

char *ef_path_word_parse(struct ef_diagnostics *diagnostics, const struct ef_word *word)
{
    EF_AUTO(ef_strings_clear) struct ef_strings parts = {0};
    EF_FREE char *pattern = ef_word_pattern(word, 0, word->length);
    const char *mistake = find_mistake(word);

    if (!mistake && pattern[0] == '~' && pattern[1] && !strchr(pattern, '/'))
        mistake = "a '/' is missing after the '~', and only your own home can be named so";
    if (!mistake &&
        (strchr("'`!", pattern[0]) && word->length > 0 && word->quotings[0] == EF_QUOTING_BARE))
        mistake =
            "only double quotes quote, and a '!' negates nothing; give an exception a 'show' line";
    if (!mistake && pattern[0] && strcmp(pattern, "..") != 0 &&
        ((pattern[0] == '@' && pattern[1]) || ef_path_is_bare_name(pattern)))
        return EF_TAKE(pattern);
    if (!mistake)
        mistake = split(pattern, &parts);
    if (mistake) {
        ef_diagnose_error(diagnostics, &word->location, "%s", mistake);
        return NULL;
    }
    /* A lone start keeps its slash, by which a grant's path is told from a name. */
    if (parts.count == 1 && strchr(word->bytes, '/'))
        ef_strings_add(&parts, "");
    return ef_strings_join(&parts, "/");
}

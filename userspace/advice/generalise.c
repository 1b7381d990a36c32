#include "advice/generalise.h"

#include <string.h>

#include "advice/remedy.h"
#include "automaton/pattern.h"
#include "policy/names.h"

#define DIGITS "0123456789"
#define ALPHANUMERIC DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define SEPARATORS "_.-"

#define HASH_LENGTH_MIN 7  /* the shortest abbreviation that git uses */
#define LARGE_NUMBER_MIN 3 /* digits: a process id, a port or a time */
#define STEM_MIN 3

static bool is_hash(const char *word, size_t length)
{
    return length >= HASH_LENGTH_MIN && strspn(word, DIGITS "abcdefABCDEF") >= length &&
           strcspn(word, DIGITS) < length;
}

/* Returns how much of the word's start stays. */
static size_t fixed_length(const char *word, size_t length, bool *certain)
{
    size_t fixed = is_hash(word, length) ? 0 : length;

    while (fixed > 0 && strchr(DIGITS, word[fixed - 1]))
        fixed--;
    *certain |= fixed == 0 && length >= LARGE_NUMBER_MIN;
    return fixed;
}

/* NODE_1 and NODE_2 must not become a rule for NODE_OPTIONS. */
static bool covers_dangerous_name(const char *pattern)
{
    for (const char *const *secret = ef_known_secret_names; *secret; secret++) {
        if (ef_pattern_matches(pattern, *secret))
            return true;
    }
    return ef_pattern_may_load_code(pattern);
}

char *ef_name_generalise(const char *name, bool *certain)
{
    EF_FREE char *pattern = ef_alloc(strlen(name) + 1, 1);
    char *out = pattern;

    *certain = false;
    if (name[strspn(name, ALPHANUMERIC SEPARATORS)] != '\0' || !strpbrk(name, DIGITS) ||
        ef_name_danger(name))
        return NULL;
    while (*name) {
        size_t length = strspn(name, ALPHANUMERIC);
        size_t fixed = fixed_length(name, length, certain);
        size_t gap = strspn(name + length, SEPARATORS);

        out = mempcpy(out, name, fixed);
        if (fixed < length)
            *out++ = '*';
        out = mempcpy(out, name + length, gap);
        name += length + gap;
    }

    size_t stem = strcspn(pattern, "*");

    if (pattern[stem] == '\0' || stem < strspn(pattern, SEPARATORS) + STEM_MIN ||
        covers_dangerous_name(pattern))
        return NULL;
    return EF_TAKE(pattern);
}

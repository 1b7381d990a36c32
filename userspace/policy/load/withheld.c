#include "policy/load/withheld.h"

#include <ctype.h>
#include <string.h>

#include "policy/compile/compile.h"
#include "policy/match.h"

#define LENGTH_MIN 12
#define SWITCHES_MIN 4
/*
 * Random base64 or hexadecimal has a switch for every two or three bytes, and words for far more.
 */
#define BYTES_PER_SWITCH 7
#define RUN_MIN 24 /* letters and digits in a row, which no word has */

/* A token in base64 may start with a slash too, but hardly goes on as a folder's name does. */
static bool holds_path(const char *value)
{
    size_t folder = strspn(value + 1, "abcdefghijklmnopqrstuvwxyz._-");

    return (value[0] == '/' && folder > 0 && strchr("/", value[1 + folder])) || strstr(value, "=/");
}

static bool is_switch(unsigned char before, unsigned char after)
{
    return isalnum(before) && isalnum(after) &&
           (!isdigit(before) != !isdigit(after) || (islower(before) && isupper(after)));
}

bool ef_value_looks_random(const char *value)
{
    size_t length = strlen(value);
    size_t switches = 0;
    size_t run = 1;

    if (length < LENGTH_MIN || holds_path(value))
        return false;
    for (size_t i = 1; i < length; i++) {
        switches += is_switch((unsigned char)value[i - 1], (unsigned char)value[i]);
        run = isalnum((unsigned char)value[i]) ? run + 1 : 0;
        if (run >= RUN_MIN)
            return true;
    }
    return switches >= SWITCHES_MIN && switches * BYTES_PER_SWITCH >= length;
}

static bool passes_by_pattern(struct ef_compiler *compiler, const char *name)
{
    EF_FREE char *entry = ef_format("%s=\001", name);
    struct ef_entry_verdict verdict = ef_compiler_match(compiler, EF_START_INSIDER, entry);
    const struct ef_rule *rule =
        ef_policy_explain(compiler->compilation.policy, &verdict, entry, true);

    return verdict.reason == EF_REASON_NONE && rule && ef_rule_rank(rule) == EF_RANK_PATTERN;
}

struct ef_strings ef_withheld_secrets(const struct ef_policy *policy, char *const *environment)
{
    EF_AUTO(ef_compiler_clear) struct ef_compiler compiler = {.compilation.policy = policy};
    struct ef_strings names = {0};

    for (char *const *entry = environment; *entry; entry++) {
        enum ef_reason reason = ef_compiler_match(&compiler, EF_START_OUTSIDER, *entry).reason;
        size_t length = strcspn(*entry, "=");

        if (reason == EF_REASON_NONE || reason == EF_REASON_MALFORMED || length > EF_WORD_MAX)
            continue;

        EF_FREE char *name = ef_copy(*entry, length);

        if ((ef_value_looks_random(*entry + length + 1) ||
             ef_compiler_match(&compiler, EF_START_INSIDER, *entry).reason == EF_REASON_VALUE) &&
            passes_by_pattern(&compiler, name))
            ef_strings_add(&names, name);
    }
    return names;
}

/* `suspect` and `harmless` in random policies, against what the manual says of them. */
#include <fnmatch.h>
#include <stdlib.h>

#include "cases.h"
#include "policy/match.h"
#include "policy_support.h"

#define RULES 6

enum sort {
    SORT_DENY,
    SORT_SUSPECT,
    SORT_HARMLESS,
    SORT_COUNT,
};

struct line {
    enum sort sort;
    char name[8];
    char value[8]; /* empty if it has none */
};

static char *folded(const char *name)
{
    char *copy = ef_strdup(name);

    for (char *at = copy; (at = strpbrk(at, "-."));)
        *at = '_';
    return copy;
}

static bool matches(const struct line *line, const char *name, const char *value)
{
    EF_FREE char *pattern = folded(line->name);
    EF_FREE char *text = folded(name);
    int differs = line->sort == SORT_DENY ? fnmatch(line->name, name, 0)
                                          : fnmatch(pattern, text, FNM_CASEFOLD);

    return !differs && (!*line->value || fnmatch(line->value, value, 0) == 0);
}

static enum ef_reason judge(const struct line *lines, const char *name, const char *value)
{
    for (int with_value = 1; with_value >= 0; with_value--) {
        bool found[SORT_COUNT] = {false};

        for (const struct line *line = lines; line < lines + RULES; line++)
            found[line->sort] |= !*line->value == !with_value && matches(line, name, value);
        if (found[SORT_DENY] || (found[SORT_SUSPECT] && !found[SORT_HARMLESS]))
            return with_value ? EF_REASON_VALUE : EF_REASON_DENIED;
    }
    return EF_REASON_NONE;
}

/* A `deny` is always a pattern here, as an exact one has a step of its own. */
static void load_random(uint64_t *seed, struct line *lines)
{
    static const char *const words[] = {"deny", "suspect", "harmless", "suspect", "harmless"};
    EF_FREE char *text = ef_strdup("allow *\n");

    for (struct line *line = lines; line < lines + RULES; line++) {
        EF_FREE char *earlier = text;
        size_t word = roll(seed, EF_COUNT(words));

        *line = (struct line){.sort = word == 0 ? SORT_DENY : 2 - word % 2};
        roll_text(seed, stpcpy(line->name, word == 0 ? "*" : ""), "aB_-**?", 1 + roll(seed, 3));
        roll_text(seed, line->value, "xX*", roll(seed, 2) ? 0 : 2);
        text = ef_format("%s%s \"%s%s%s\"\n", earlier, words[word], line->name,
                         *line->value ? "=" : "", line->value);
    }
    given(text);
}

static void the_tables_agree_with_the_manual(void **state)
{
    size_t seen[EF_REASON_COUNT] = {0};
    struct line lines[RULES];
    uint64_t seed = 1;

    (void)state;
    for (size_t i = 0; i < 40000; i++) {
        char name[8];
        char value[8];

        if (i % 40 == 0)
            load_random(&seed, lines);
        roll_text(&seed, name, "aAbB_-.", 1 + roll(&seed, 3));
        roll_text(&seed, value, "xX", 1 + roll(&seed, 2));

        EF_FREE char *entry = ef_format("%s=%s", name, value);
        enum ef_reason reason = ef_tables_match(loaded.tables, EF_START_OUTSIDER, entry).reason;

        if (reason != judge(lines, name, value))
            fail_msg("wrong verdict on %s under\n%s", entry, dumped());
        seen[reason]++;
    }
    assert_true(seen[EF_REASON_NONE] > 2000);
    assert_true(seen[EF_REASON_DENIED] > 2000);
    assert_true(seen[EF_REASON_VALUE] > 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {IN_FOLDER(the_tables_agree_with_the_manual)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

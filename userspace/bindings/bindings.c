#include "bindings/bindings.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "abi/state.h"
#include "base/text.h"
#include "base/trust.h"
#include "bindings/cgroup_patterns.h"
#include "policy/load/load.h"

#define SIZE_LIMIT (256U << 10)

void ef_bindings_clear(struct ef_bindings *bindings)
{
    for (size_t i = 0; i < bindings->count; i++) {
        free(bindings->items[i].pattern);
        free(bindings->items[i].policy);
        free(bindings->items[i].fault);
    }
    free(bindings->items);
    free(bindings->fault);
    free(bindings->tables);
    *bindings = (struct ef_bindings){0};
}

void ef_bindings_insert(struct ef_bindings *bindings, size_t index,
                        const struct ef_binding *binding)
{
    struct ef_binding copy = *binding;

    copy.pattern = ef_strdup(copy.pattern);
    copy.policy = ef_strdup(copy.policy);
    copy.fault = copy.fault ? ef_strdup(copy.fault) : NULL;

    struct ef_binding *last = EF_APPEND(bindings->items, bindings->count);
    struct ef_binding *slot = &bindings->items[index];

    memmove(slot + 1, slot, (size_t)(last - slot) * sizeof(*slot));
    *slot = copy;
}

void ef_binding_set_fault(struct ef_binding *binding, const char *fault)
{
    if (!binding->fault)
        binding->fault = ef_strdup(fault);
}

static void split_line(const char *line, struct ef_strings *words)
{
    while (*(line = ef_text_skip_blanks(line)) && *line != '#') {
        size_t length = 0;

        while (line[length] && ef_text_blank(line + length) == 0)
            length++;

        EF_FREE char *word = ef_copy(line, length);

        ef_strings_add(words, word);
        line += length;
    }
}

static const char *fault_of(const struct ef_strings *words, size_t earlier)
{
    const char *fault = ef_binding_pattern_fault(words->items[0]);

    if (words->count != 2)
        return "a line has two words: CGROUP-PATTERN POLICY";
    if (fault)
        return fault;
    if (strpbrk(words->items[1], "\"',;"))
        return "a line names one policy, without quotes; to combine several, include them in one";
    return earlier >= EF_BINDINGS_MAX ? "there can be at most 256 bindings" : NULL;
}

static void add_line(struct ef_bindings *bindings, const struct ef_strings *words, unsigned number,
                     const char *fault)
{
    EF_AUTO(ef_strings_clear) struct ef_strings guesses = {0};
    const char *policy = words->count > 1 ? words->items[1] : "";
    bool relative = ef_policy_is_path(policy) && policy[0] != '/';
    EF_FREE char *absolute = ef_format("%s%s", relative ? EF_BINDINGS_FOLDER "/" : "", policy);
    struct ef_binding binding = {.pattern = words->items[0],
                                 .policy = absolute,
                                 .line = number,
                                 .fault = (char *)fault,
                                 .guessed = ef_binding_pattern_fault(words->items[0]) != NULL};

    /*
     * Guess only for two words, or a first word with `/`, `.` or `*`. Anything else is probably a
     * comment that lacks its `#`, and must not be taken for a unit's name.
     */
    if (binding.guessed && (words->count == 2 || strpbrk(binding.pattern, "/.*")))
        ef_binding_pattern_guess(binding.pattern, &guesses);
    binding.ignored = binding.guessed && guesses.count == 0;
    if (guesses.count == 0)
        ef_bindings_insert(bindings, bindings->count, &binding);
    for (size_t i = 0; i < guesses.count; i++) {
        binding.pattern = guesses.items[i];
        ef_bindings_insert(bindings, bindings->count, &binding);
    }
}

/* Makes text of bytes that ef_text_decode refused, by ending a line at each NUL or lone CR. */
static char *salvage(const char *bytes, size_t size)
{
    char *text = ef_copy(bytes, size);

    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\r' || text[i] == '\0')
            text[i] = text[i + 1] == '\n' ? ' ' : '\n';
    }
    return text;
}

void ef_bindings_parse(const char *bytes, size_t size, struct ef_bindings *bindings)
{
    EF_FREE char *text = NULL;
    struct ef_error error;
    unsigned number = 1;
    size_t count = 0;

    if (ef_text_decode(bytes, size, &text, &error) < 0) {
        bindings->fault = ef_format(EF_BINDINGS_FILE ": %s", error.text);
        free(text);
        text = salvage(bytes, size);
    }
    for (char *rest = text, *line; (line = strsep(&rest, "\n")); number++) {
        EF_AUTO(ef_strings_clear) struct ef_strings words = {0};

        split_line(line, &words);
        if (words.count > 0)
            add_line(bindings, &words, number, fault_of(&words, count++));
    }
}

int ef_bindings_read(struct ef_bindings *bindings, struct ef_error *error)
{
    EF_FREE char *bytes = NULL;
    size_t size = 0;
    int result = ef_file_read_trusted(EF_BINDINGS_FILE, SIZE_LIMIT, &bytes, &size, error);

    if (result == -ENOENT)
        return 0;
    if (result < 0)
        return ef_fail(error, result == -EPERM ? -EINVAL : result,
                       "cannot read " EF_BINDINGS_FILE ": %s", error->text);
    ef_bindings_parse(bytes, size, bindings);
    return 0;
}

union ef_verdict *ef_bindings_verdicts(struct ef_tables *tables)
{
    return (union ef_verdict *)((char *)tables + ef_tables_verdicts_offset(tables));
}

static unsigned deepest_level(const struct ef_bindings *bindings)
{
    unsigned deepest = 0;

    for (size_t i = 0; i < bindings->count; i++) {
        unsigned level = ef_binding_level(bindings->items[i].pattern);

        if (!bindings->items[i].ignored && level > deepest)
            deepest = level;
    }
    return deepest;
}

/*
 * No binding may match the cgroups that the daemon makes for `run` and for the canary: it tags
 * those itself, and a cgroup can have only one tag. Since the first match counts, patterns for them
 * are put first, and their verdicts are then changed to "no binding".
 */
static int make_tables(struct ef_bindings *bindings, struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings all = {0};
    char parent[2 * EF_LEVELS] = "";
    char *end = parent;

    free(EF_TAKE(bindings->tables));
    bindings->deepest = deepest_level(bindings);
    if (bindings->deepest == 0)
        return 0;
    for (unsigned level = 0; level < bindings->deepest; level++, end = stpcpy(end, "/*")) {
        EF_FREE char *made = ef_format("%s/" EF_CGROUP_MADE_PREFIX "????????", parent);

        ef_strings_add(&all, made);
    }
    /* No cgroup's path is "-", so an ignored item keeps its number and matches nothing. */
    for (size_t i = 0; i < bindings->count; i++)
        ef_strings_add(&all, bindings->items[i].ignored ? "-" : bindings->items[i].pattern);
    if (ef_cgroup_patterns_compile(&all, &bindings->tables, error) < 0)
        return ef_fail(error, -EINVAL, EF_BINDINGS_FILE ": %s", error->text);

    union ef_verdict *verdicts = ef_bindings_verdicts(bindings->tables);

    for (size_t i = 0; i < bindings->tables->verdicts; i++)
        verdicts[i].binding -=
            verdicts[i].binding > bindings->deepest ? bindings->deepest : verdicts[i].binding;
    return 0;
}

/* Compiles again, with wider patterns in place of those whose wildcards need too many states. */
static int simplify(struct ef_bindings *bindings, struct ef_error *error)
{
    if (!bindings->fault)
        bindings->fault = ef_strdup(error->text);
    for (size_t i = 0; i < bindings->count; i++) {
        struct ef_binding *binding = &bindings->items[i];

        if (!binding->ignored && ef_binding_pattern_simplify(binding->pattern)) {
            ef_binding_set_fault(binding, "the pattern has too many wildcards to compile");
            binding->guessed = true;
        }
    }
    return make_tables(bindings, error);
}

static bool ever_applies(const struct ef_bindings *bindings, size_t number)
{
    const union ef_verdict *verdicts = ef_bindings_verdicts(bindings->tables);

    for (size_t i = 0; i < bindings->tables->verdicts; i++) {
        if (verdicts[i].binding == number)
            return true;
    }
    return false;
}

/*
 * A strict line below a lax, wider one never applies, though it looks as if it did. Gives such a
 * line a fault, and returns whether it must move to the front.
 */
static bool mark_if_covered(struct ef_bindings *bindings, size_t index)
{
    struct ef_binding *binding = &bindings->items[index];

    if (binding->ignored || ever_applies(bindings, index + 1))
        return false;

    size_t cover = ef_bindings_match(bindings, binding->pattern);

    /* A covered line with the same policy as the line that covers it is just ignored. */
    binding->ignored = !binding->fault && cover > 0 &&
                       strcmp(bindings->items[cover - 1].policy, binding->policy) == 0;
    ef_binding_set_fault(binding,
                         "this line never applies, as the first match counts; move it up, or "
                         "include its policy in the earlier line's");
    return !binding->ignored;
}

/* Moves the items of each covered line to the front, in order. Returns whether any moved. */
static bool move_covered_lines_up(struct ef_bindings *bindings)
{
    struct ef_binding *items = bindings->items;
    EF_FREE bool *covered = ef_alloc(bindings->count, sizeof(*covered));
    size_t moved = 0;

    for (size_t first = 0, end = 0; first < bindings->count; first = end) {
        bool any = false;

        while (end < bindings->count && items[end].line == items[first].line)
            any |= mark_if_covered(bindings, end++);
        memset(&covered[first], any, end - first);
    }
    for (size_t i = 0; i < bindings->count; i++) {
        struct ef_binding binding = items[i];

        if (!covered[i])
            continue;
        memmove(&items[moved + 1], &items[moved], (i - moved) * sizeof(*items));
        items[moved++] = binding;
    }
    return moved > 0;
}

int ef_bindings_compile(struct ef_bindings *bindings, struct ef_error *error)
{
    int result = make_tables(bindings, error);

    if (result < 0)
        result = simplify(bindings, error);
    if (result == 0 && bindings->tables && move_covered_lines_up(bindings))
        result = make_tables(bindings, error);
    return result;
}

int ef_bindings_check(const struct ef_bindings *bindings, struct ef_error *error)
{
    if (bindings->fault)
        return ef_fail(error, -EINVAL, "%s", bindings->fault);
    for (size_t i = 0; i < bindings->count; i++) {
        const struct ef_binding *binding = &bindings->items[i];

        if (binding->fault)
            return ef_fail(error, -EINVAL, EF_BINDINGS_FILE ":%u: %s", binding->line,
                           binding->fault);
    }
    return 0;
}

size_t ef_bindings_match(const struct ef_bindings *bindings, const char *path)
{
    const struct ef_tables *tables = bindings->tables;

    if (!tables)
        return 0;

    uint64_t size = ef_tables_size(tables);
    uint64_t position = ef_tables_feed(tables, size, tables->start[EF_START_PATH],
                                       (const uint8_t *)path, strlen(path) + 1);
    const union ef_verdict *verdict = ef_tables_verdict(tables, size, position);

    return verdict ? verdict->binding : 0;
}

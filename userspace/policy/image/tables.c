/* The tables of an image: checking ones that somebody else made, and renumbering their grants. */
#include <string.h>

#include "abi/paths.h"
#include "automaton/walk.h"
#include "base/strings.h"
#include "policy/image/format.h"

static uint64_t bits_below(size_t count)
{
    return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

static bool is_bit_of(uint8_t bit, const struct ef_strings *names)
{
    return bit == EF_NO_BIT || bit < names->count;
}

static bool is_rule_of(uint16_t rule, const struct ef_policy *policy)
{
    return rule == EF_NO_RULE || rule < policy->rule_count;
}

static bool is_sound_entry(const union ef_verdict *any, const struct ef_policy *policy)
{
    const struct ef_entry_verdict *verdict = &any->entry;
    bool needs_grant = verdict->reason == EF_REASON_NOT_GRANTED;
    bool names_rule =
        verdict->reason == EF_REASON_DENIED || verdict->reason == EF_REASON_VALUE || needs_grant;

    return verdict->reason <= EF_REASON_NOT_ALLOWED && is_rule_of(verdict->rule, policy) &&
           (verdict->rule != EF_NO_RULE) == names_rule &&
           (verdict->grant != EF_NO_BIT) == needs_grant &&
           is_bit_of(verdict->grant, &policy->grants) &&
           is_bit_of(verdict->required, &policy->required) && verdict->empty <= 1;
}

static bool is_sound_path(const union ef_verdict *any, const struct ef_policy *policy)
{
    const struct ef_path_verdict *verdict = &any->path;
    bool names_rule = verdict->access == EF_PATH_GUARDED || verdict->access == EF_PATH_SEALED;

    return is_rule_of(verdict->rule, policy) && (verdict->rule != EF_NO_RULE || !names_rule) &&
           is_bit_of(verdict->grant, &policy->grants) && verdict->flags <= EF_PATH_FLAGS_ALL &&
           verdict->mask <= (verdict->access == EF_PATH_GUARDED ? EF_MASKED_FROM_TOOLS : 0);
}

/* Checks each verdict that a text can get from this start, in its first pass or a later one. */
static bool leads_to_sound(const struct ef_tables *tables, const struct ef_policy *policy,
                           enum ef_start start, bool *reached,
                           bool (*is_sound)(const union ef_verdict *, const struct ef_policy *))
{
    const union ef_verdict *verdicts = ef_tables_verdicts(tables);
    const bool *is_reached = reached + tables->states;

    ef_tables_walk(tables, tables->start[start], UINT32_MAX, reached);
    for (int pass = 1; pass < EF_ENTRY_PASSES_MAX; pass++) {
        for (uint32_t i = 0; i < tables->verdicts; i++) {
            if (is_reached[i] && verdicts[i].entry.next_pass &&
                !reached[verdicts[i].entry.next_pass])
                ef_tables_walk(tables, verdicts[i].entry.next_pass, UINT32_MAX, reached);
        }
    }
    for (uint32_t i = 0; i < tables->verdicts; i++) {
        if (is_reached[i] && !is_sound(&verdicts[i], policy))
            return false;
    }
    return true;
}

/* A program's verdict has nothing but what all have. Layout 1 has no start for files. */
static const char *find_verdict_fault(const struct ef_tables *tables,
                                      const struct ef_policy *policy)
{
    size_t positions = (size_t)tables->states + tables->verdicts;
    EF_FREE bool *of_entries = ef_alloc(positions, sizeof(bool));
    EF_FREE bool *of_paths = ef_alloc(positions, sizeof(bool));

    for (uint32_t i = 0; i < tables->verdicts; i++) {
        const struct ef_program_verdict *verdict = &ef_tables_verdicts(tables)[i].program;

        if ((verdict->to | verdict->under) & ~bits_below(policy->grants.count))
            return "a grant that no rule makes";
        /* Passes that lead in a circle need no check, as the matcher stops after its limit. */
        if (verdict->next_pass >= positions)
            return "a pass that starts outside the tables";
    }
    if (!leads_to_sound(tables, policy, EF_START_OUTSIDER, of_entries, is_sound_entry) ||
        !leads_to_sound(tables, policy, EF_START_INSIDER, of_entries, is_sound_entry))
        return "a bad verdict of a variable";
    if (tables->start[EF_START_FILE] &&
        !leads_to_sound(tables, policy, EF_START_FILE, of_paths, is_sound_path))
        return "a bad verdict of a path";
    return NULL;
}

static const char *find_target_fault(const struct ef_tables *tables, size_t class, size_t target)
{
    if (target >= (size_t)tables->states + tables->verdicts)
        return "a transition outside the tables";
    if (class == tables->class_of[0] && target < tables->states)
        return "a text that ends without a verdict";
    return NULL;
}

static const char *find_transition_fault(const struct ef_tables *tables)
{
    uint32_t positions = tables->states + tables->verdicts;
    size_t dense = ef_tables_dense_states(tables);
    const char *fault = NULL;

    for (size_t start = 0; start < EF_START_COUNT; start++) {
        if (tables->start[start] >= positions)
            return "a start outside the tables";
    }
    for (size_t byte = 0; byte < 256; byte++) {
        if (tables->class_of[byte] >= tables->classes)
            return "a byte of no class";
    }
    for (size_t state = 0; !fault && state < dense; state++) {
        const uint16_t *row = &tables->cells[state * tables->classes];
        uint16_t highest = 0;

        for (size_t class = 0; class < tables->classes; class ++)
            highest = row[class] > highest ? row[class] : highest;
        fault = find_target_fault(tables, tables->class_of[0], row[tables->class_of[0]]);
        if (!fault)
            fault = find_target_fault(tables, tables->classes, highest);
    }
    for (size_t state = dense; !fault && state < tables->states; state++) {
        const struct ef_sparse_state *sparse = ef_tables_sparse(tables, (uint32_t)state);

        if (sparse->fallback >= dense)
            return "a fallback that has no row";
        for (size_t i = 0; !fault && i < EF_SPARSE_CLASSES; i++)
            fault = find_target_fault(tables, sparse->classes[i], sparse->targets[i]);
    }
    return fault;
}

const char *ef_tables_find_fault(const struct ef_tables *tables, size_t size,
                                 const struct ef_policy *policy)
{
    if (size < sizeof(*tables) || size > EF_TABLES_SIZE_MAX || tables->classes > 256 ||
        tables->sparse_states > tables->states ||
        (uint64_t)tables->states + tables->verdicts > EF_POSITIONS_MAX ||
        ef_tables_size(tables) != size)
        return "tables of the wrong size";
    if (tables->required != bits_below(policy->required.count))
        return "required names that differ from the rules'";

    const char *fault = find_transition_fault(tables);

    return fault ? fault : find_verdict_fault(tables, policy);
}

/*
 * Layout 1 begins with six 32-bit words: the three counts, and three starts. The rest is the same.
 */
void ef_tables_convert_layout_1(struct ef_tables *tables)
{
    uint32_t words[6];

    _Static_assert(sizeof(words) == offsetof(struct ef_tables, required), "the heads are as long");
    memcpy(words, tables, sizeof(words));
    memset(tables, 0, sizeof(words));
    tables->states = (uint16_t)words[0];
    tables->classes = (uint16_t)words[1];
    tables->verdicts = (uint16_t)words[2];
    for (size_t start = 0; start < 3; start++)
        tables->start[start] = (uint16_t)words[3 + start];
}

static uint64_t move_bits(uint64_t bits, const uint8_t *new_bits)
{
    uint64_t moved = 0;

    for (; bits; bits &= bits - 1)
        moved |= ef_bit(new_bits[__builtin_ctzll(bits)]);
    return moved;
}

/*
 * No state depends on which bit a grant has, so only the verdicts change. Those of entries and of
 * paths have `rule` and `grant` in the same places, and no others name a rule.
 */
static void renumber(struct ef_tables *tables, const uint8_t *new_bits)
{
    union ef_verdict *verdicts = ef_tables_verdicts(tables);

    for (uint32_t i = 0; i < tables->verdicts; i++) {
        verdicts[i].program.to = move_bits(verdicts[i].program.to, new_bits);
        verdicts[i].program.under = move_bits(verdicts[i].program.under, new_bits);
        if (verdicts[i].entry.rule != EF_NO_RULE && verdicts[i].entry.grant < EF_GRANTS_MAX)
            verdicts[i].entry.grant = new_bits[verdicts[i].entry.grant];
    }
}

int ef_image_inherit(struct ef_image *image, const struct ef_policy *previous,
                     struct ef_error *error)
{
    struct ef_strings *grants = &image->policy.grants;
    EF_AUTO(ef_strings_clear) struct ef_strings merged = {0};
    uint8_t new_bits[EF_GRANTS_MAX] = {0};

    for (size_t i = 0; i < previous->grants.count; i++)
        ef_strings_add(&merged, previous->grants.items[i]);
    for (size_t i = 0; i < grants->count; i++) {
        if (ef_bit_find(&merged, grants->items[i]) == EF_NO_BIT)
            ef_strings_add(&merged, grants->items[i]);
        new_bits[i] = ef_bit_find(&merged, grants->items[i]);
    }
    if (merged.count > EF_GRANTS_MAX)
        return ef_fail(error, -E2BIG,
                       "this fence's policies, past and new, grant more than %d names; untag the "
                       "cgroup and tag it again, which forgets the past ones and their holders",
                       EF_GRANTS_MAX);
    renumber(image->tables, new_bits);

    struct ef_strings replaced = *grants;

    *grants = merged;
    merged = replaced;
    return 0;
}

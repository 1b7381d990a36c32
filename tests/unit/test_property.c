/* The compiled matcher against the plain evaluator of reference.h. */
#include <stdlib.h>

#include "automaton/pattern.h"
#include "cases.h"
#include "policy/match.h"
#include "policy_support.h"

#define POLICIES 2500
#define EXECS_EACH 40
#define ENTRIES_MAX 4

struct trial {
    uint64_t seed;
    struct model_policy policy;
    char *text;
    struct model_exec exec;
    uint64_t entitled;
    size_t steps[10]; /* how often each decided */
    size_t missing;
    size_t secrets;
    size_t suspects;
    size_t entitling_programs;
};

static void load_model(struct trial *trial)
{
    size_t size = 0;

    free(trial->text);

    FILE *stream = open_memstream(&trial->text, &size);

    write_policy(stream, &trial->policy);
    fclose(stream);
    given(trial->text);
}

static void expect(const struct trial *trial, bool holds, const char *what, const char *text)
{
    if (!holds)
        fail_msg("wrong %s for '%s' (insider: %d) under\n%s", what, text, trial->exec.insider,
                 trial->text);
}

static void roll_exec(struct trial *trial)
{
    uint64_t wanted = roll(&trial->seed, 1U << MODEL_RULES_MAX);

    trial->exec = (struct model_exec){.insider = roll(&trial->seed, 2)};
    trial->entitled = 0;
    for (size_t i = 0; i < trial->policy.count; i++) {
        trial->exec.entitled[i] = trial->policy.rules[i].keyword >= GRANT && (wanted >> i & 1);
        if (trial->exec.entitled[i])
            trial->entitled |=
                ef_bit(ef_bit_find(&loaded.policy.grants, trial->policy.rules[i].name));
    }
}

static enum ef_reason reason_for(const struct model_verdict *verdict, const struct model_rule *rule)
{
    if (verdict->passes)
        return EF_REASON_NONE;
    if (!rule)
        return verdict->step == 1 ? EF_REASON_MALFORMED : EF_REASON_NOT_ALLOWED;
    if (verdict->step == 3)
        return EF_REASON_NOT_GRANTED;
    return rule->has_value || rule->keyword == SECRET ? EF_REASON_VALUE : EF_REASON_DENIED;
}

static void compare_entry(struct trial *trial, const char *entry, struct ef_tally *tally)
{
    struct model_verdict wanted = model_judge(&trial->policy, &trial->exec, entry);
    const struct ef_entry_verdict verdict = ef_tables_match(
        loaded.tables, trial->exec.insider ? EF_START_INSIDER : EF_START_OUTSIDER, entry);
    const struct ef_rule *rule =
        ef_policy_explain(&loaded.policy, &verdict, entry, trial->exec.insider);
    const struct model_rule *model = rule ? &trial->policy.rules[rule->line - 2] : NULL;
    uint64_t carried = tally->carried;
    enum ef_reason reason = ef_tally_add(tally, &verdict, trial->entitled, trial->policy.strips);

    if (model && wanted.step == 3 && wanted.passes)
        carried |= ef_bit(ef_bit_find(&loaded.policy.grants, model->name));
    expect(trial, rule ? wanted.decides[rule->line - 2] : wanted.step < 2 || wanted.step == 9,
           "rule", entry);
    expect(trial, reason == reason_for(&wanted, model), "reason", entry);
    expect(trial, tally->carried == carried, "grants carried", entry);
    trial->steps[wanted.step]++;
    trial->secrets += wanted.is_secret;
    trial->suspects += model && model->keyword == SUSPECT;
}

static void compare_environment(struct trial *trial)
{
    char texts[ENTRIES_MAX][MODEL_TEXT_MAX];
    char *entries[ENTRIES_MAX + 1] = {NULL};
    struct ef_tally tally = {0};
    uint64_t missing = 0;

    for (size_t i = 1 + roll(&trial->seed, ENTRIES_MAX); i-- > 0;) {
        entries[i] = texts[i];
        roll_entry(&trial->seed, &trial->policy, entries[i]);
        compare_entry(trial, entries[i], &tally);
    }
    for (size_t i = 0; i < trial->policy.count; i++) {
        const struct model_rule *rule = &trial->policy.rules[i];

        if (rule->keyword == REQUIRE &&
            model_lacks(&trial->policy, &trial->exec, rule->name, entries))
            missing |= ef_bit(ef_bit_find(&loaded.policy.required, rule->name));
    }
    expect(trial, ef_tally_missing(&tally, loaded.tables) == missing, "missing names", texts[0]);
    trial->missing += missing != 0;
}

static void compare_program(struct trial *trial)
{
    char path[MODEL_TEXT_MAX];
    uint64_t bits[2] = {0, 0};

    roll_instance(&trial->seed, path, roll(&trial->seed, 2) ? "/p/a=b" : "/p/a\1b\1", "ab/=x");
    for (size_t i = 0; i < trial->policy.count; i++) {
        const struct model_rule *rule = &trial->policy.rules[i];

        if (rule->keyword > GRANT && model_glob(rule->value, path))
            bits[rule->keyword == GRANT_UNDER] |=
                ef_bit(ef_bit_find(&loaded.policy.grants, rule->name));
    }

    struct ef_program_verdict program = ef_tables_match_program(loaded.tables, path);

    expect(trial, program.to == bits[0] && program.under == bits[1], "grants", path);
    trial->entitling_programs += (bits[0] | bits[1]) != 0;
}

static void the_tables_agree_with_the_reference_on_100000_execs(void **state)
{
    struct trial trial = {.seed = 1};

    (void)state;
    for (size_t i = 0; i < POLICIES; i++) {
        roll_policy(&trial.seed, &trial.policy, "/p/a=b");
        load_model(&trial);
        for (size_t j = 0; j < EXECS_EACH; j++) {
            roll_exec(&trial);
            compare_environment(&trial);
            compare_program(&trial);
        }
    }
    free(trial.text);
    /* The cases are worth something only if they reach every outcome often. */
    for (size_t step = 0; step < EF_COUNT(trial.steps); step++)
        assert_true(trial.steps[step] > 1000);
    assert_in_range(trial.missing, 1000, POLICIES * EXECS_EACH / 2);
    assert_true(trial.secrets > 1000 && trial.suspects > 1000);
    assert_true(trial.entitling_programs > 1000);
}

/* So many patterns that each pass is used, and most are shared. */
static void a_path_gets_the_bits_of_all_the_patterns_that_match_it(void **state)
{
    enum {
        RULES = 200
    };
    char patterns[RULES][16];
    char path[MODEL_TEXT_MAX];
    uint64_t seed = 4;
    EF_FREE char *text = ef_strdup("");

    (void)state;
    for (size_t i = 0; i < RULES; i++) {
        EF_FREE char *earlier = text;

        roll_text(&seed, stpcpy(patterns[i], "*/"), "abcdef**?", 6);
        text = ef_format("%sgrant N%zu %s %s\n", earlier, i % EF_GRANTS_MAX, i % 3 ? "to" : "under",
                         patterns[i]);
    }
    assert_int_equal(load_text(text), 0);
    for (size_t round = 0; round < 2000; round++) {
        uint64_t bits[2] = {0, 0};

        roll_text(&seed, stpcpy(path, "/"), "abcdef/", roll(&seed, 30));
        for (size_t i = 0; i < RULES; i++) {
            char name[8];

            snprintf(name, sizeof(name), "N%zu", i % EF_GRANTS_MAX);
            if (ef_pattern_matches(patterns[i], path))
                bits[i % 3 == 0] |= ef_bit(ef_bit_find(&loaded.policy.grants, name));
        }
        assert_int_equal(ef_tables_match_program(loaded.tables, path).to, bits[0]);
        assert_int_equal(ef_tables_match_program(loaded.tables, path).under, bits[1]);
    }
}

static void shuffle(struct trial *trial)
{
    struct model_rule *rules = trial->policy.rules;

    for (size_t i = trial->policy.count; i > 1; i--) {
        size_t j = roll(&trial->seed, i);
        struct model_rule moved = rules[j];

        rules[j] = rules[i - 1];
        rules[i - 1] = moved;
    }
}

static void assert_same_tables(const struct ef_tables *tables)
{
    assert_int_equal(ef_tables_size(loaded.tables), ef_tables_size(tables));
    assert_memory_equal(loaded.tables, tables, ef_tables_size(tables));
}

static void neither_the_order_of_lines_nor_a_dump_changes_the_tables(void **state)
{
    struct trial trial = {.seed = 2};

    (void)state;
    for (size_t i = 0; i < 300; i++) {
        roll_policy(&trial.seed, &trial.policy, "/p/a=b");
        load_model(&trial);

        EF_FREE struct ef_tables *first = EF_TAKE(loaded.tables);

        shuffle(&trial);
        load_model(&trial);
        assert_same_tables(first);
        if (strstr(dumped(), "(unprintable)"))
            continue;
        given(dumped());
        assert_same_tables(first);
    }
    free(trial.text);
}

/* Returns whether any text that goes on from this position gets another verdict than its end does.
 */
static bool can_change(const struct ef_tables *tables, uint64_t from)
{
    uint64_t size = ef_tables_size(tables);
    EF_FREE uint64_t *queue = ef_alloc(tables->states + 1U, sizeof(*queue));
    EF_FREE bool *seen = ef_alloc(tables->states, sizeof(*seen));
    uint64_t verdict = ef_tables_feed(tables, size, from, (const uint8_t *)"", 1);
    size_t count = 0;

    queue[count++] = from;
    for (size_t done = 0; done < count; done++) {
        for (int byte = 0; byte < 256; byte++) {
            uint64_t next = ef_tables_feed(tables, size, queue[done], &(uint8_t){(uint8_t)byte}, 1);

            if (next >= tables->states && next != verdict)
                return true;
            if (next < tables->states && !seen[next]) {
                seen[next] = true;
                queue[count++] = next;
            }
        }
    }
    return false;
}

static void the_matcher_stops_as_soon_as_the_verdict_is_certain(void **state)
{
    struct trial trial = {.seed = 3};

    (void)state;
    for (size_t i = 0; i < 100; i++) {
        roll_policy(&trial.seed, &trial.policy, "/p/a=b");
        load_model(&trial);

        const struct ef_tables *tables = loaded.tables;
        size_t cell = 0;

        /* A state that only serves as a fallback is the target of no cell. */
        for (; cell < ef_tables_dense_states(tables) * tables->classes; cell += 1 + i % 7) {
            if (tables->cells[cell] < tables->states)
                assert_true(can_change(tables, tables->cells[cell]));
        }
        assert_true(cell > 0);
    }
    free(trial.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(the_tables_agree_with_the_reference_on_100000_execs),
        IN_FOLDER(a_path_gets_the_bits_of_all_the_patterns_that_match_it),
        IN_FOLDER(neither_the_order_of_lines_nor_a_dump_changes_the_tables),
        IN_FOLDER(the_matcher_stops_as_soon_as_the_verdict_is_certain),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

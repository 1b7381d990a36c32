#include "policy/match.h"

#include <assert.h>
#include <string.h>

#include "automaton/pattern.h"

static const union ef_verdict *match_from(const struct ef_tables *tables, size_t start,
                                          const char *text)
{
    size_t size = ef_tables_size(tables);
    size_t position = ef_tables_feed(tables, size, start, (const uint8_t *)text, strlen(text) + 1);
    const union ef_verdict *verdict = ef_tables_verdict(tables, size, position);

    assert(verdict);
    return verdict;
}

static struct ef_entry_verdict match_entry(const struct ef_tables *tables, size_t position,
                                           const char *entry)
{
    struct ef_entry_verdict verdict = {0};

    for (int pass = 0; pass < EF_ENTRY_PASSES_MAX; pass++, position = verdict.next_pass) {
        if (!ef_entry_add_pass(&verdict, &match_from(tables, position, entry)->entry))
            break;
    }
    return verdict;
}

struct ef_entry_verdict ef_tables_match(const struct ef_tables *tables, enum ef_start start,
                                        const char *entry)
{
    return match_entry(tables, tables->start[start], entry);
}

struct ef_entry_verdict ef_tables_match_for_tool(const struct ef_tables *tables, const char *entry)
{
    return match_entry(tables, ef_tables_start_of_tools(tables, ef_tables_size(tables)), entry);
}

bool ef_tables_settle(const struct ef_tables *tables, enum ef_start start, const char *bytes,
                      size_t length)
{
    size_t size = ef_tables_size(tables);
    size_t position = tables->start[start];

    for (int pass = 0; pass < EF_ENTRY_PASSES_MAX && (pass == 0 || position); pass++) {
        const union ef_verdict *verdict = ef_tables_verdict(
            tables, size, ef_tables_feed(tables, size, position, (const uint8_t *)bytes, length));

        if (!verdict)
            return false;
        position = verdict->entry.next_pass;
    }
    return true;
}

const struct ef_lend_client_verdict *ef_tables_match_client(const struct ef_tables *tables,
                                                            const char *path)
{
    return &match_from(tables, tables->start[EF_START_LEND_CLIENT], path)->client;
}

const struct ef_path_verdict *ef_tables_match_path(const struct ef_tables *tables, const char *text)
{
    return &match_from(tables, tables->start[EF_START_FILE], text)->path;
}

struct ef_program_verdict ef_tables_match_program(const struct ef_tables *tables, const char *path)
{
    struct ef_program_verdict program = {.next_pass = tables->start[EF_START_PATH]};

    for (int pass = 0; pass < EF_PASSES_MAX; pass++) {
        if (!ef_program_add_pass(&program, &match_from(tables, program.next_pass, path)->program))
            break;
    }
    return program;
}

static bool passes(const struct ef_rule *rule, const char *name, const char *value, bool insider)
{
    if (!rule->variable.name || rule->keyword == EF_KEYWORD_DENY ||
        ef_keyword_folds(rule->keyword) || (rule->keyword == EF_KEYWORD_LOCAL && !insider))
        return false;
    if (!ef_keyword_takes_patterns(rule->keyword))
        return strcmp(rule->variable.name, name) == 0;
    return ef_pattern_matches(rule->variable.name, name) &&
           (!rule->variable.value || ef_pattern_matches(rule->variable.value, value));
}

static bool is_filler(const char *entry)
{
    return strcmp(entry + strspn(entry, (char[]){EF_FILLER, '\0'}), "=") == 0;
}

const struct ef_rule *ef_policy_explain(const struct ef_policy *policy,
                                        const struct ef_entry_verdict *verdict, const char *entry,
                                        bool insider)
{
    const char *equals = strchr(entry, '=');
    const struct ef_rule *best = NULL;

    if (verdict->rule != EF_NO_RULE)
        return &policy->rules[verdict->rule];
    if (verdict->reason != EF_REASON_NONE || !equals || is_filler(entry))
        return NULL;

    EF_FREE char *name = ef_copy(entry, (size_t)(equals - entry));

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct ef_rule *rule = &policy->rules[i];

        if (passes(rule, name, equals + 1, insider) &&
            (!best || ef_rule_rank(rule) < ef_rule_rank(best)))
            best = rule;
    }
    return best;
}

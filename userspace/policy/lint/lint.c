#include "policy/lint/lint.h"

#include <stdlib.h>
#include <string.h>

#include "automaton/pattern.h"
#include "base/trust.h"
#include "policy/lint/escape_sockets.h"
#include "policy/load/load.h"
#include "policy/match.h"
#include "policy/names.h"
#include "policy/path_pattern.h"
#include "policy/resolve/programs.h"

/* A rule for a variable as two patterns, whatever its keyword. Others have NULL for both. */
struct rule_patterns {
    const struct ef_clause *clause;
    char *name;
    char *value;
    enum ef_rank rank;
    bool exact;
};

struct linter {
    struct rule_patterns *rules;
    size_t count;
    const struct ef_tables *tables;
    struct ef_diagnostics *diagnostics;
    bool seals;
};

static void linter_clear(struct linter *linter)
{
    for (size_t i = 0; i < linter->count; i++) {
        free(linter->rules[i].name);
        free(linter->rules[i].value);
    }
    free(linter->rules);
}

static struct rule_patterns patterns_of(const struct ef_clause *clause)
{
    const struct ef_rule *rule = &clause->rule;
    bool has_wildcards = ef_keyword_takes_patterns(rule->keyword);
    struct rule_patterns patterns = {.clause = clause, .rank = ef_rule_rank(rule)};

    if (!rule->variable.name)
        return patterns;
    patterns.name =
        has_wildcards ? ef_strdup(rule->variable.name) : ef_pattern_quote(rule->variable.name);
    patterns.value = ef_strdup(has_wildcards && rule->variable.value ? rule->variable.value : "*");
    patterns.exact = ef_pattern_is_exact(patterns.name);
    return patterns;
}

static bool covers(const struct rule_patterns *wide, const struct rule_patterns *narrow)
{
    if (wide->exact ? strcmp(wide->name, narrow->name) != 0
                    : !ef_pattern_covers(wide->name, narrow->name))
        return false;
    return ef_pattern_covers(wide->value, narrow->value);
}

/*
 * Tells whether `other` takes the decision from `rule` wherever both match. Two rules that merely
 * say the same are left alone, as a file should not depend on what a preset happens to list.
 */
static bool overrules(const struct rule_patterns *other, const struct rule_patterns *rule)
{
    enum ef_keyword keyword = rule->clause->rule.keyword;
    enum ef_keyword other_keyword = other->clause->rule.keyword;

    if (ef_keyword_folds(keyword))
        return false;
    if (keyword == EF_KEYWORD_LOCAL && other_keyword == EF_KEYWORD_ALLOW)
        return other->rank <= rule->rank && !other->clause->built_in;
    if (other->rank >= rule->rank || other_keyword == EF_KEYWORD_LOCAL)
        return false;
    if (ef_keyword_takes_patterns(keyword) && other_keyword == EF_KEYWORD_PIN)
        return true;
    if (ef_keyword_entitles(other_keyword))
        return keyword == EF_KEYWORD_ALLOW || keyword == EF_KEYWORD_LOCAL;
    return other_keyword == EF_KEYWORD_DENY && keyword != EF_KEYWORD_DENY;
}

static const char *describe_overruled(enum ef_keyword keyword)
{
    if (keyword == EF_KEYWORD_REQUIRE)
        return "this name is required and also denied, so no exec can pass; remove one of the two";
    if (ef_keyword_assigns(keyword))
        return "this name is given a value and also denied; remove one of the two";
    return "this rule can never decide anything; remove it, or the one that overrules it";
}

static bool check_overruled(const struct linter *linter, const struct rule_patterns *rule)
{
    for (size_t i = 0; i < linter->count; i++) {
        const struct rule_patterns *other = &linter->rules[i];

        if (other->name && overrules(other, rule) && covers(other, rule)) {
            ef_diagnose_warning(linter->diagnostics, &rule->clause->location, "%s",
                                describe_overruled(rule->clause->rule.keyword));
            ef_diagnose_note(linter->diagnostics, &other->clause->location,
                             "this rule takes precedence");
            return true;
        }
    }
    return false;
}

static bool lets_in(const struct linter *linter, const struct rule_patterns *rule, const char *name)
{
    EF_FREE char *entry = ef_format("%s=secret", name);

    return ef_pattern_matches(rule->name, name) && ef_pattern_matches(rule->value, "secret") &&
           ef_tables_match(linter->tables, EF_START_OUTSIDER, entry).reason == EF_REASON_NONE;
}

static bool has_own_rule(const struct linter *linter, const char *name)
{
    for (size_t i = 0; i < linter->count; i++) {
        if (linter->rules[i].clause->rule.keyword == EF_KEYWORD_ALLOW &&
            strcmp(linter->rules[i].name, name) == 0)
            return true;
    }
    return false;
}

static void check_breadth(const struct linter *linter, const struct rule_patterns *rule)
{
    const struct ef_location *location = &rule->clause->location;
    EF_FREE char *sample = ef_strdup(rule->name);

    if (strcmp(rule->name, "*") == 0 && strcmp(rule->value, "*") == 0) {
        ef_diagnose_warning(linter->diagnostics, location,
                            "this lets in every name that no rule denies; list the names, or "
                            "write 'local *' for those that programs set inside the fence");
        return;
    }
    for (const char *const *name = ef_known_secret_names; *name; name++) {
        if (lets_in(linter, rule, *name) && !has_own_rule(linter, *name)) {
            ef_diagnose_warning(linter->diagnostics, location,
                                "this pattern lets in secrets such as %s; list the names that are "
                                "needed, or deny the secret ones",
                                *name);
            return;
        }
    }
    for (char *at = sample; (at = strpbrk(at, "*?"));)
        *at = '_';
    if (ef_name_looks_secret(sample) && lets_in(linter, rule, sample))
        ef_diagnose_warning(linter->diagnostics, location,
                            "this pattern lets in secret-looking names; list the names that are "
                            "needed, or grant them");
}

static bool leads_to_interpreter(const char *program)
{
    EF_FREE char *path = ef_pattern_prefix(program, NULL);
    EF_FREE char *real = ef_pattern_is_exact(program) ? realpath(path, NULL) : NULL;

    return ef_program_runs_anything(program) || (real && ef_program_runs_anything(real));
}

static void check_program(const struct linter *linter, const struct ef_clause *clause)
{
    const char *rest;
    EF_FREE char *path = ef_pattern_prefix(clause->rule.program.pattern, &rest);
    struct ef_error error;

    if (leads_to_interpreter(clause->rule.program.pattern))
        ef_diagnose_warning(linter->diagnostics, &clause->location,
                            "this names a shell, an interpreter or a launcher, which entitles all "
                            "that it runs; name a wrapper script with 'under' instead");
    if (path[0] != '/') {
        ef_diagnose_warning(linter->diagnostics, &clause->location,
                            "anyone can make a file that this matches; start it with a folder that "
                            "only root can write");
        return;
    }
    if (*rest)
        strrchr(path, '/')[1] = '\0';
    if (ef_path_check_trusted(path, &error) == -EPERM)
        ef_diagnose_warning(linter->diagnostics, &clause->location,
                            "whoever can replace this program gets the name, and %s", error.text);
}

static void check_show(const struct linter *linter, const struct ef_clause *clause)
{
    const struct ef_escape_socket *escape = ef_escape_socket_under(clause->rule.path.pattern);

    /* A copy of the preset `desktop` is to draw no warning unless it does weaken a seal. */
    if (escape && (escape->sort != EF_ESCAPE_DESKTOP || linter->seals))
        ef_diagnose_warning(linter->diagnostics, &clause->location,
                            "this opens the socket of %s, which %s; remove it, or 'grant' it to "
                            "the programs that need it",
                            escape->name, escape->danger);
}

/* Package managers start a package's scripts as children, which get nothing. */
static void check_client(const struct linter *linter, const struct ef_clause *clause)
{
    static const char *const clients[] = {"npm", "pnpm", "yarn", "npx", "uv"};

    for (size_t i = 0; i < EF_COUNT(clients); i++) {
        if (strcmp(basename(clause->rule.program.pattern), clients[i]) == 0)
            return;
    }
    if (leads_to_interpreter(clause->rule.program.pattern))
        ef_diagnose_warning(linter->diagnostics, &clause->location,
                            "this names a shell, an interpreter or a launcher, so any tool can "
                            "have it print the secret; name the client itself");
    else if (strchr("*?", clause->rule.program.pattern[0]))
        ef_diagnose_warning(linter->diagnostics, &clause->location,
                            "any tool can make a file that this matches, and so get the secret; "
                            "start it with a folder");
}

static void check_guarded_path(const struct linter *linter, const struct ef_clause *clause)
{
    for (size_t i = 0; i < linter->count; i++) {
        const struct ef_clause *other = linter->rules[i].clause;

        if (other->rule.keyword == EF_KEYWORD_SHOW &&
            !(other->rule.path.read_only && ef_rule_protects(&clause->rule)) &&
            ef_path_covers(other->rule.path.pattern, clause->rule.path.pattern)) {
            ef_diagnose_warning(linter->diagnostics, &clause->location, "%s",
                                describe_overruled(clause->rule.keyword));
            ef_diagnose_note(linter->diagnostics, &other->location,
                             "this opens it to the whole fence");
            return;
        }
    }
}

/* These are valid names, but hardly meant as such. */
static void check_name(const struct linter *linter, const struct ef_clause *clause)
{
    const char *name = clause->rule.variable.name;

    if (ef_keyword_entitles(clause->rule.keyword) && name[0] == '.')
        ef_diagnose_warning(
            linter->diagnostics, &clause->location,
            "without a '/' this is the name of a variable; for a file, start it with './' or '~/'");
    if (ef_keyword_entitles(clause->rule.keyword) && name[0] == '@')
        ef_diagnose_warning(linter->diagnostics, &clause->location,
                            "without a '/' this grants a variable, and no socket; 'seal' closes "
                            "such a socket to all");
    if (clause->rule.keyword == EF_KEYWORD_DENY && !clause->rule.variable.value &&
        (strncmp(name, "~/", 2) == 0 || strncmp(name, ".env", 4) == 0 ||
         (name[0] == '/' && name[1] != '/')))
        ef_diagnose_warning(
            linter->diagnostics, &clause->location,
            "'deny' takes the names of variables; for a file or a socket, write 'hide'");
}

/* One word makes a clause for each name of its line, and for each path that it stands for. */
static bool is_repeated_word(const struct ef_clause *clauses, size_t index)
{
    for (size_t i = index; i-- > 0 && clauses[i].location.text == clauses[index].location.text;) {
        if (clauses[i].location.offset == clauses[index].location.offset)
            return true;
    }
    return false;
}

static void check_variable(const struct linter *linter, const struct rule_patterns *rule)
{
    check_name(linter, rule->clause);
    if (rule->clause->rule.keyword == EF_KEYWORD_ALLOW && !rule->exact)
        check_breadth(linter, rule);
}

static void check_rule(const struct linter *linter, const struct rule_patterns *patterns,
                       bool is_repeated)
{
    const struct ef_clause *clause = patterns->clause;
    const struct ef_rule *rule = &clause->rule;

    if (patterns->name && check_overruled(linter, patterns))
        return;
    if (patterns->name)
        check_variable(linter, patterns);
    else if (rule->keyword == EF_KEYWORD_SHOW && !is_repeated)
        check_show(linter, clause);
    else if (ef_rule_guards_path(rule) || (rule->keyword == EF_KEYWORD_PROTECT && !is_repeated))
        check_guarded_path(linter, clause);
    if (!rule->program.pattern || is_repeated)
        return;
    if (ef_keyword_is_grant(rule->keyword))
        check_program(linter, clause);
    if (rule->keyword == EF_KEYWORD_LEND)
        check_client(linter, clause);
}

void ef_lint(const struct ef_clause *clauses, size_t count, const struct ef_tables *tables,
             struct ef_diagnostics *diagnostics)
{
    EF_AUTO(linter_clear)
    struct linter linter = {ef_alloc(count, sizeof(struct rule_patterns)), count, tables,
                            diagnostics, false};

    for (size_t i = 0; i < count; i++) {
        linter.rules[i] = patterns_of(&clauses[i]);
        linter.seals |= clauses[i].rule.keyword == EF_KEYWORD_SEAL;
    }
    for (size_t i = 0; i < count; i++) {
        if (!clauses[i].built_in)
            check_rule(&linter, &linter.rules[i], is_repeated_word(clauses, i));
    }
}

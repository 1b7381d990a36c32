#include "policy/resolve/path_rules.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "automaton/pattern.h"
#include "policy/path_pattern.h"
#include "policy/resolve/bare_names.h"
#include "policy/resolve/dependencies.h"

struct resolver {
    struct ef_clauses *clauses;
    enum ef_subject subject;
    struct ef_diagnostics *diagnostics;
    struct ef_variables variables;
    struct ef_set read[2]; /* for `protect`, and for `protect ... from tools` */
};

static void resolver_clear(struct resolver *resolver)
{
    ef_variables_clear(&resolver->variables);
    ef_set_clear(&resolver->read[0]);
    ef_set_clear(&resolver->read[1]);
}

static void add_paths(struct ef_clauses *clauses, const struct ef_clause *origin,
                      const struct ef_set *patterns)
{
    for (size_t i = 0; i < patterns->list.count && clauses->count <= EF_RULES_MAX; i++)
        ef_clauses_add(clauses, *origin, origin->rule.keyword, patterns->list.items[i],
                       ef_rule_words(&origin->rule).detail);
}

/* A start-up file may have been written with anything in mind, so it never makes a `show` wider. */
static struct ef_expansion expand(const struct resolver *resolver, const struct ef_clause *clause,
                                  const char *written, enum ef_link_reach reach)
{
    bool shows = clause->rule.keyword == EF_KEYWORD_SHOW && reach == EF_LINKS_ON_THE_WAY;
    struct ef_expansion expansion = {.subject = resolver->subject,
                                     .reach = reach,
                                     .variables = shows ? NULL : &resolver->variables};
    struct ef_error error;

    if (ef_path_expand(written, &expansion, &error) < 0)
        ef_diagnose_error(resolver->diagnostics, &clause->location, "%s", error.text);
    return expansion;
}

static void add_dependency(struct resolver *resolver, const struct ef_clause *clause,
                           const char *pattern)
{
    EF_AUTO(ef_expansion_clear)
    struct ef_expansion expansion =
        expand(resolver, clause, pattern,
               ef_pattern_is_exact(pattern) ? EF_LINKS_ON_THE_WAY : EF_LINKS_TO_CODE);

    add_paths(resolver->clauses, clause, &expansion.direct);
    add_paths(resolver->clauses, clause, &expansion.linked);
}

/* The daemon opens no file of a user's, so only `run` finds what a protected file brings in. */
static void resolve_protection(struct resolver *resolver, struct ef_clause clause)
{
    if (clause.rule.keyword == EF_KEYWORD_SHOW) {
        clause.rule.keyword = EF_KEYWORD_PROTECT;
        clause.rule.path.read_only = false;
    }

    EF_AUTO(ef_dependencies_clear)
    struct ef_dependencies dependencies = {.variables = &resolver->variables,
                                           .read = &resolver->read[clause.rule.path.from_tools]};
    EF_AUTO(ef_expansion_clear)
    struct ef_expansion expansion =
        expand(resolver, &clause, clause.rule.path.pattern, EF_LINKS_TO_CODE);

    add_paths(resolver->clauses, &clause, &expansion.direct);
    add_paths(resolver->clauses, &clause, &expansion.linked);
    if (resolver->subject != EF_SUBJECT_CALLER || ef_rule_is_of_bare_name(&clause.rule))
        return;
    for (size_t i = 0; i < expansion.direct.list.count; i++) {
        if (clause.rule.path.pattern[0] != '~' ||
            !ef_path_is_in_other_home(expansion.direct.list.items[i]))
            ef_dependencies_add(&dependencies, expansion.direct.list.items[i]);
    }
    ef_dependencies_follow(&dependencies);
    for (size_t content = 0; content < EF_CONTENT_COUNT; content++) {
        for (size_t i = 0; i < dependencies.found[content].list.count; i++)
            add_dependency(resolver, &clause, dependencies.found[content].list.items[i]);
    }
}

/* A line that names several programs has a clause for each, with the same path. */
static size_t resolve_guards(struct resolver *resolver, const struct ef_clause *clauses,
                             size_t count)
{
    EF_AUTO(ef_expansion_clear)
    struct ef_expansion expansion =
        expand(resolver, clauses, clauses->rule.path.pattern, EF_LINKS_TO_SECRETS);
    size_t done = 0;

    for (; done < count && clauses[done].rule.keyword == clauses->rule.keyword &&
           clauses[done].rule.path.pattern &&
           strcmp(clauses[done].rule.path.pattern, clauses->rule.path.pattern) == 0;
         done++) {
        add_paths(resolver->clauses, &clauses[done], &expansion.direct);
        add_paths(resolver->clauses, &clauses[done], &expansion.linked);
    }
    return done;
}

static bool meets_guard(const struct ef_clauses *clauses, const struct ef_set *patterns)
{
    for (const struct ef_clause *clause = clauses->items; clause < clauses->items + clauses->count;
         clause++) {
        const struct ef_rule *rule = &clause->rule;

        for (size_t i = 0; i < patterns->list.count; i++) {
            if (ef_rule_guards_path(rule) &&
                ef_paths_overlap(rule->path.pattern, patterns->list.items[i]))
                return true;
        }
    }
    return false;
}

static void resolve_show(struct resolver *resolver, const struct ef_clause *clause)
{
    EF_AUTO(ef_expansion_clear)
    struct ef_expansion expansion =
        expand(resolver, clause, clause->rule.path.pattern, EF_LINKS_ON_THE_WAY);

    add_paths(resolver->clauses, clause, &expansion.direct);
    /* A tool of an earlier fence could have left that link. */
    if (meets_guard(resolver->clauses, &expansion.linked) &&
        !meets_guard(resolver->clauses, &expansion.direct))
        ef_diagnose_warning(resolver->diagnostics, &clause->location,
                            "a symbolic link leads from here to something hidden, and is not "
                            "followed; show its real path if that is meant");
    else
        add_paths(resolver->clauses, clause, &expansion.linked);
}

/* Only `run` searches. Links within the folder are the search's to follow or not. */
static void resolve_search(struct resolver *resolver, const struct ef_clause *clause)
{
    if (resolver->subject != EF_SUBJECT_CALLER)
        return;

    EF_AUTO(ef_expansion_clear)
    struct ef_expansion expansion =
        expand(resolver, clause, clause->rule.path.pattern, EF_LINKS_ON_THE_WAY);

    add_paths(resolver->clauses, clause, &expansion.direct);
}

/* Returns the first clause with this keyword for the file's bare name, or else for its path. */
static const struct ef_clause *find_clause(const struct ef_clauses *clauses,
                                           enum ef_keyword keyword, const char *path)
{
    EF_FREE char *pattern = ef_path_quote(path);

    for (const struct ef_clause *clause = clauses->items; clause < clauses->items + clauses->count;
         clause++) {
        if (clause->rule.keyword == keyword &&
            (ef_rule_is_of_bare_name(&clause->rule)
                 ? ef_pattern_matches(clause->rule.path.pattern, basename(path))
                 : ef_path_covers(clause->rule.path.pattern, pattern)))
            return clause;
    }
    return NULL;
}

/* Projects commit a link to their example, and the example has to stay open. */
static bool may_hold_secret(const struct ef_clauses *clauses, enum ef_keyword keyword,
                            const char *link)
{
    static const char *const examples[] = {"*.example", "*.sample", "*.template", "*.dist"};
    EF_FREE char *real = realpath(link, NULL);
    struct stat file;

    if (!real)
        return true;
    for (size_t i = 0; i < EF_COUNT(examples); i++) {
        if (ef_pattern_matches(examples[i], real))
            return false;
    }
    return stat(real, &file) == 0 && (S_ISREG(file.st_mode) || S_ISFIFO(file.st_mode)) &&
           !find_clause(clauses, EF_KEYWORD_HIDE, real) && !find_clause(clauses, keyword, real);
}

/* The kernel sees a file's own name, and not that of the link which led to it. */
static void guard_behind_links(struct resolver *resolver, struct ef_strings *files)
{
    EF_AUTO(ef_bare_names_clear) struct ef_bare_names names = {0};
    struct ef_clauses *clauses = resolver->clauses;

    for (size_t i = 0; i < clauses->count; i++) {
        const struct ef_rule *rule = &clauses->items[i].rule;

        if (ef_rule_guards_path(rule) && ef_rule_is_of_bare_name(rule))
            ef_strings_add(&names.patterns, rule->path.pattern);
    }
    ef_bare_names_search(&names);
    for (size_t i = 0; files && i < names.files.list.count; i++) {
        if (find_clause(clauses, EF_KEYWORD_HIDE, names.files.list.items[i]))
            ef_strings_add(files, names.files.list.items[i]);
    }
    for (size_t i = 0; i < names.links.list.count && clauses->count <= EF_RULES_MAX; i++) {
        const char *link = names.links.list.items[i];
        const struct ef_clause *hide = find_clause(clauses, EF_KEYWORD_HIDE, link);
        struct ef_clause clause = hide ? *hide : *find_clause(clauses, EF_KEYWORD_MASK, link);
        EF_FREE char *pattern = ef_path_quote(link);

        clause.rule.path.pattern = pattern;
        if (!find_clause(clauses, EF_KEYWORD_SHOW, link) &&
            may_hold_secret(clauses, clause.rule.keyword, link))
            resolve_guards(resolver, &clause, 1);
    }
}

/* Protections go first: the start-up files among them may set a variable that moves a store. */
void ef_resolve_paths(struct ef_clauses *clauses, const struct ef_load *load,
                      struct ef_diagnostics *diagnostics)
{
    EF_AUTO(resolver_clear)
    struct resolver resolver = {
        .clauses = clauses, .subject = load->subject, .diagnostics = diagnostics};
    EF_FREE struct ef_clause *written = EF_TAKE(clauses->items);
    size_t count = clauses->count;

    clauses->count = 0;
    for (size_t i = 0; i < count && clauses->count <= EF_RULES_MAX; i++) {
        if (!written[i].rule.path.pattern)
            *EF_APPEND(clauses->items, clauses->count) = written[i];
        else if (ef_rule_protects(&written[i].rule))
            resolve_protection(&resolver, written[i]);
    }
    for (size_t i = 0; i < count && clauses->count <= EF_RULES_MAX;)
        i += written[i].rule.path.pattern && ef_rule_guards_path(&written[i].rule)
                 ? resolve_guards(&resolver, &written[i], count - i)
                 : 1;
    for (size_t i = 0; i < count && clauses->count <= EF_RULES_MAX; i++) {
        if (written[i].rule.keyword == EF_KEYWORD_SHOW)
            resolve_show(&resolver, &written[i]);
        else if (written[i].rule.keyword == EF_KEYWORD_MASK_FOLDER)
            resolve_search(&resolver, &written[i]);
    }
    if (load->subject == EF_SUBJECT_CALLER)
        guard_behind_links(&resolver, load->hidden_in_repository);
}

void ef_resolve_protections(struct ef_clauses *clauses, enum ef_subject subject,
                            struct ef_diagnostics *diagnostics)
{
    EF_AUTO(resolver_clear)
    struct resolver resolver = {.clauses = clauses, .subject = subject, .diagnostics = diagnostics};
    EF_FREE struct ef_clause *written = EF_TAKE(clauses->items);
    size_t count = clauses->count;

    clauses->count = 0;
    for (size_t i = 0; i < count && clauses->count <= EF_RULES_MAX; i++)
        resolve_protection(&resolver, written[i]);
}

/* From the files of a policy to its image. */
#include "policy/load/load.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "automaton/pattern.h"
#include "base/strings.h"
#include "policy/compile/compile.h"
#include "policy/lint/lint.h"
#include "policy/load/container_grants.h"
#include "policy/load/includes.h"
#include "policy/load/opened.h"
#include "policy/load/withheld.h"
#include "policy/path_pattern.h"
#include "policy/resolve/agent_binary.h"
#include "policy/resolve/path_rules.h"

struct assembly {
    struct ef_diagnostics diagnostics;
    struct ef_policy_files files;
    struct ef_clauses clauses;
    size_t written;               /* the clauses that come before those of resolved programs */
    struct ef_clauses found_code; /* owns the texts of some of `clauses` */
    struct ef_mounts mounts;
    struct ef_clause *sorted; /* one for each rule of the image */
};

static void assembly_clear(struct assembly *assembly)
{
    ef_policy_files_clear(&assembly->files);
    ef_clauses_clear(&assembly->clauses);
    ef_clauses_clear(&assembly->found_code);
    ef_mounts_clear(&assembly->mounts);
    free(assembly->sorted);
}

static void gather_clauses(struct assembly *assembly)
{
    const struct ef_policy_file *top = assembly->files.items[0];

    for (size_t i = 0; i < assembly->files.count; i++) {
        const struct ef_document *document = &assembly->files.items[i]->document;

        for (size_t j = 0; j < document->clause_count; j++) {
            if (!ef_keyword_assigns(document->clauses[j].rule.keyword))
                *EF_APPEND(assembly->clauses.items, assembly->clauses.count) = document->clauses[j];
        }
    }
    for (size_t i = 0; i < top->assignment_count; i++) {
        struct ef_clause *clause = EF_APPEND(assembly->clauses.items, assembly->clauses.count);

        *clause = *top->assignments[i].clause;
        if (top->assignments[i].pin)
            clause->rule.keyword = EF_KEYWORD_PIN;
    }
}

static int compare_clauses(const void *left, const void *right)
{
    const struct ef_rule *a = &((const struct ef_clause *)left)->rule;
    const struct ef_rule *b = &((const struct ef_clause *)right)->rule;
    int order = ef_rule_compare(a, b);

    /* A rule that is taken back in a running session must not take an equal one with it. */
    if (order == 0)
        order = (strcmp(a->file, EF_ALLOWED_FILE) == 0) - (strcmp(b->file, EF_ALLOWED_FILE) == 0);
    if (order == 0)
        order = strcmp(a->file, b->file);
    return order != 0 ? order : (a->line > b->line) - (a->line < b->line);
}

/* Sorting is what makes the order of lines irrelevant. Of equal rules, one is kept. */
static void copy_rules(struct assembly *assembly, struct ef_policy *policy)
{
    struct ef_clause *sorted =
        ef_copy(assembly->clauses.items, assembly->clauses.count * sizeof(*sorted));

    assembly->sorted = sorted;
    qsort(sorted, assembly->clauses.count, sizeof(*sorted), compare_clauses);
    policy->rules = ef_alloc(assembly->clauses.count, sizeof(*policy->rules));
    for (size_t i = 0; i < assembly->clauses.count; i++) {
        size_t kept = policy->rule_count;

        if (kept > 0 && ef_rule_compare(&sorted[kept - 1].rule, &sorted[i].rule) == 0)
            continue;
        sorted[kept] = sorted[i];
        policy->rules[policy->rule_count++] = ef_rule_copy(&sorted[i].rule);
    }
}

static int number_names(struct assembly *assembly, struct ef_policy *policy)
{
    _Static_assert(EF_GRANTS_MAX == EF_REQUIRED_MAX, "one limit serves both");

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct ef_rule *rule = &policy->rules[i];
        EF_FREE char *bit_name = ef_rule_bit_name(rule);
        const char *name = bit_name ? bit_name : rule->variable.name;
        struct ef_strings *names = bit_name ? &policy->grants : &policy->required;

        if ((!bit_name && rule->keyword != EF_KEYWORD_REQUIRE) ||
            ef_bit_find(names, name) != EF_NO_BIT)
            continue;
        if (names->count == EF_GRANTS_MAX) {
            ef_diagnose_error(
                &assembly->diagnostics, &assembly->sorted[i].location,
                "a policy can %s at most %d names%s; remove some", bit_name ? "grant" : "require",
                EF_GRANTS_MAX,
                bit_name ? ", and each granted path and each program of a 'lend' counts as one"
                         : "");
            return -E2BIG;
        }
        ef_strings_add(names, name);
    }
    return 0;
}

static int check_private_count(struct assembly *assembly, const struct ef_policy *policy)
{
    size_t count = 0;

    for (size_t i = 0; i < policy->rule_count; i++) {
        if (policy->rules[i].keyword == EF_KEYWORD_PRIVATE && ++count > EF_PRIVATE_MAX) {
            ef_diagnose_error(&assembly->diagnostics, &assembly->sorted[i].location,
                              "a policy can have at most %d private names; remove some",
                              EF_PRIVATE_MAX);
            return -E2BIG;
        }
    }
    return 0;
}

/* The written rules have been held to the limits already. */
static int check_resolved_size(struct assembly *assembly)
{
    size_t bytes = 0;

    for (size_t i = 0; i < assembly->clauses.count; i++) {
        bytes += ef_rule_size(&assembly->clauses.items[i].rule);
        if (i >= EF_RULES_MAX || bytes > EF_RULE_BYTES_MAX) {
            ef_diagnose_error(&assembly->diagnostics, &assembly->clauses.items[i].location,
                              "the symbolic links that this matches make too many rules; narrow "
                              "the pattern");
            return -E2BIG;
        }
    }
    return 0;
}

/* Makes the policy, or makes it again, from the clauses that there are now. */
static int make_policy(struct assembly *assembly, const struct ef_load *load,
                       struct ef_policy *policy)
{
    const struct ef_document *mode_writer = assembly->files.items[0]->mode_writer;

    ef_policy_clear(policy);
    free(assembly->sorted);
    policy->name = ef_policy_name(load->policies);
    policy->mode = mode_writer ? mode_writer->mode : EF_MODE_ENFORCE;
    policy->mode_written = mode_writer != NULL;
    copy_rules(assembly, policy);
    if (check_resolved_size(assembly) < 0 || number_names(assembly, policy) < 0 ||
        check_private_count(assembly, policy) < 0)
        return -E2BIG;
    return 0;
}

static int compile(struct assembly *assembly, struct ef_image *image)
{
    size_t culprit = 0;

    if (ef_policy_compile(&image->policy, &assembly->mounts, &image->tables, &culprit) == 0)
        return 0;
    if (strcmp(image->policy.rules[culprit].file, EF_FOUND_FILE) == 0) {
        ef_diagnose_error(&assembly->diagnostics, NULL,
                          "too many files hold secrets for each to get a rule; `envfence scan` "
                          "lists them. Give their folder a 'hide' line, or a 'show' line if they "
                          "are only test data");
        return -E2BIG;
    }
    ef_diagnose_error(&assembly->diagnostics, &assembly->sorted[culprit].location,
                      "the policy is too complex: its automaton would pass the limit of %d "
                      "states or %u MiB, and this rule adds the most; use fewer or shorter "
                      "rules, or fewer wildcards",
                      EF_POSITIONS_MAX, EF_TABLES_SIZE_MAX >> 20);
    return -E2BIG;
}

static struct ef_clause made_in(const char *file)
{
    return (struct ef_clause){
        .rule = {.file = (char *)file, .line = 1}, .location = {.path = file}, .built_in = true};
}

static void deny_withheld(struct assembly *assembly, const struct ef_load *load,
                          const struct ef_policy *policy, const struct ef_policy *found)
{
    EF_AUTO(ef_strings_clear)
    struct ef_strings names = ef_withheld_secrets(policy, load->withholds);

    for (size_t i = 0; i < names.count; i++) {
        EF_FREE char *pattern = ef_pattern_quote(names.items[i]);

        if (!ef_policy_find(found, EF_KEYWORD_ALLOW, pattern) &&
            !ef_policy_find(found, EF_KEYWORD_LOCAL, pattern) &&
            !ef_policy_find_grant(found, names.items[i]))
            ef_clauses_add(&assembly->clauses, made_in(EF_WITHHELD_FILE), EF_KEYWORD_DENY, pattern,
                           NULL);
    }
}

static void add_rules(struct ef_clauses *clauses, const struct ef_rule *rules, size_t count,
                      const char *file)
{
    for (size_t i = 0; i < count; i++) {
        const struct ef_rule_words words = ef_rule_words(&rules[i]);

        ef_clauses_add(clauses, made_in(file), rules[i].keyword, words.subject, words.detail);
    }
}

static void add_found(struct assembly *assembly, const struct ef_load *load,
                      const struct ef_policy *found)
{
    struct ef_clauses *code = &assembly->found_code;

    for (size_t i = 0; i < found->rule_count; i++) {
        const struct ef_rule *rule = &found->rules[i];
        bool is_code = rule->keyword == EF_KEYWORD_PROTECT && rule->path.from_tools;

        add_rules(is_code ? code : &assembly->clauses, rule, 1, EF_FOUND_FILE);
    }
    for (size_t i = 0; load->other_projects && i < load->other_projects->count; i++)
        ef_clauses_add(&assembly->clauses, made_in(EF_PROJECTS_FILE), EF_KEYWORD_PROTECT,
                       load->other_projects->items[i], EF_FROM_TOOLS);
    if (code->count > 0)
        ef_resolve_protections(code, load->subject, &assembly->diagnostics);
    for (size_t i = 0; i < code->count; i++)
        *EF_APPEND(assembly->clauses.items, assembly->clauses.count) = code->items[i];
}

static enum ef_mode running_mode(const struct ef_load *load, const struct ef_policy *policy)
{
    enum ef_mode mode = policy->mode;

    if (load->run_mode)
        ef_mode_parse(load->run_mode, &mode);
    return mode;
}

/* The paths of the allowed rules are real ones. A link that a tool has put there leads nowhere. */
static int add_opened(struct assembly *assembly, const struct ef_load *load,
                      struct ef_policy *policy)
{
    size_t count = assembly->clauses.count;

    if (!ef_policy_judges_values(policy) || running_mode(load, policy) == EF_MODE_ENFORCE)
        return 0;
    ef_opened_names_resolve(&assembly->clauses, policy, &assembly->diagnostics);
    if (assembly->diagnostics.errors > 0)
        return -EINVAL;
    if (load->allowed)
        add_rules(&assembly->clauses, load->allowed->rules, load->allowed->rule_count,
                  EF_ALLOWED_FILE);
    return assembly->clauses.count > count ? make_policy(assembly, load, policy) : 0;
}

/* What depends on the caller's secrets is added once the written rules are known. */
static int add_for_secrets(struct assembly *assembly, const struct ef_load *load,
                           struct ef_policy *policy)
{
    EF_AUTO(ef_policy_clear) struct ef_policy found = {0};
    struct ef_policy as_run = *policy;
    size_t count = assembly->clauses.count;

    as_run.mode = running_mode(load, policy);
    if (load->search && ef_policy_masks(policy))
        load->search(load->search_context, &as_run, &found);
    if (load->withholds && ef_policy_seals(policy))
        deny_withheld(assembly, load, policy, &found);
    add_found(assembly, load, &found);
    if (assembly->diagnostics.errors > 0)
        return -EINVAL;
    return assembly->clauses.count > count ? make_policy(assembly, load, policy) : 0;
}

static void protect(struct assembly *assembly, const char *path, const char *from)
{
    EF_FREE char *quoted = ef_path_quote(path);
    EF_FREE char *pattern = *path == '/' || *path == '$'
                                ? EF_TAKE(quoted)
                                : ef_format("./%s", quoted + (strncmp(path, "./", 2) == 0 ? 2 : 0));

    ef_clauses_add(&assembly->clauses, made_in(EF_SEAL_FILE), EF_KEYWORD_PROTECT, pattern, from);
}

/* No process in a sealed fence may loosen the next one, by editing its policy or its agent. */
static void protect_next_run(struct assembly *assembly, const struct ef_load *load)
{
    struct stat file;

    for (size_t i = 0; i < assembly->files.count; i++) {
        const struct ef_policy_source *source = &assembly->files.items[i]->source;

        if (source->path && !source->preset && stat(source->path, &file) == 0 &&
            S_ISREG(file.st_mode) && !ef_path_covers("/dev", source->path))
            protect(assembly, source->path, NULL);
    }
    if (load->agent) {
        EF_FREE char *on_path = ef_format("$PATH/%s", basename(load->agent));

        protect(assembly, on_path, EF_FROM_TOOLS);
        if (strchr(load->agent, '/'))
            protect(assembly, load->agent, EF_FROM_TOOLS);
    }
}

/* With the key, a tool could test guesses at a password against its stand-in. */
static void hide_key(struct assembly *assembly, const struct ef_load *load)
{
    bool masks = false;

    for (size_t i = 0; i < assembly->clauses.count; i++) {
        enum ef_keyword keyword = assembly->clauses.items[i].rule.keyword;

        masks |= keyword == EF_KEYWORD_MASK || keyword == EF_KEYWORD_MASK_FOLDER ||
                 keyword == EF_KEYWORD_SEND;
    }
    if (masks && load->subject != EF_SUBJECT_NONE)
        ef_clauses_add(&assembly->clauses, made_in(EF_FOUND_FILE), EF_KEYWORD_HIDE,
                       "~/" EF_USERS_STATE_FOLDER, NULL);
}

static int resolve(struct assembly *assembly, const struct ef_load *load)
{
    struct ef_clauses *clauses = &assembly->clauses;
    bool guards_paths = false;
    bool is_sealed_run = false;

    gather_clauses(assembly);
    for (size_t i = 0; i < clauses->count && load->subject == EF_SUBJECT_CALLER; i++)
        is_sealed_run |= clauses->items[i].rule.keyword == EF_KEYWORD_SEAL;
    if (is_sealed_run)
        protect_next_run(assembly, load);
    hide_key(assembly, load);
    if (load->subject != EF_SUBJECT_NONE)
        ef_resolve_paths(clauses, load, &assembly->diagnostics);
    if (is_sealed_run)
        ef_resolve_agent_binary(clauses, load->agent);
    assembly->written = clauses->count;
    if (load->resolve_programs) {
        ef_resolve_programs(clauses, &assembly->diagnostics);
        ef_resolve_lend_clients(clauses, load);
    }
    /* Only now, since a container's programs are not to be looked up on the host. */
    if (load->container)
        ef_container_add_grants(clauses, load->container, &assembly->diagnostics);
    for (size_t i = 0; i < clauses->count; i++)
        guards_paths |= ef_rule_needs_file_guard(&clauses->items[i].rule);
    if (guards_paths && load->resolve_programs && ef_mounts_read(&assembly->mounts) < 0)
        ef_diagnose_error(&assembly->diagnostics, NULL,
                          "rules for files need the list of mounts; mount /proc");
    for (size_t i = 0; guards_paths && load->container && i < load->container->mounts.count; i++)
        ef_mounts_add(&assembly->mounts, load->container->mounts.items[i]);
    return assembly->diagnostics.errors > 0 ? -EINVAL : 0;
}

static int build(struct assembly *assembly, const struct ef_load *load, struct ef_image *image)
{
    struct ef_policy *policy = &image->policy;
    int result = resolve(assembly, load);

    if (result == 0)
        result = make_policy(assembly, load, policy);
    if (result == 0)
        result = add_opened(assembly, load, policy);
    if (result == 0)
        result = add_for_secrets(assembly, load, policy);
    if (result == 0)
        result = compile(assembly, image);
    if (result < 0)
        return result;
    if (policy->rule_count == 0)
        ef_diagnose_warning(&assembly->diagnostics, NULL,
                            "the policy has no rules, so every variable is a violation; start with "
                            "'include base'");
    if (assembly->diagnostics.warn)
        ef_lint(assembly->clauses.items, assembly->written, image->tables, &assembly->diagnostics);
    return load->werror && assembly->diagnostics.warnings > 0 ? -EINVAL : 0;
}

int ef_image_load(const struct ef_load *load, struct ef_image *image)
{
    EF_AUTO(assembly_clear)
    struct assembly assembly = {
        .diagnostics = {.stream = load->diagnostics,
                        .warn = load->warn || load->werror,
                        .werror = load->werror},
        .files = {.load = load, .diagnostics = &assembly.diagnostics},
    };

    *image = (struct ef_image){0};
    ef_policy_files_read(&assembly.files);

    int result = assembly.diagnostics.errors > 0 ? -EINVAL : build(&assembly, load, image);

    ef_diagnostics_finish(&assembly.diagnostics);
    if (result < 0)
        ef_image_clear(image);
    return result;
}

#include "policy/resolve/agent_binary.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "policy/path_pattern.h"
#include "policy/resolve/dependencies.h"
#include "policy/resolve/lend_clients.h"
#include "policy/resolve/programs.h"
#include "policy/resolve/version_managers.h"

/* All of these are patterns of real paths. */
struct agent_code {
    struct ef_strings packages;
    struct ef_strings binaries; /* of an agent that needs no launcher */
};

static void agent_code_clear(struct agent_code *code)
{
    ef_strings_clear(&code->packages);
    ef_strings_clear(&code->binaries);
}

static void add_real(const char *pattern, struct ef_strings *patterns)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

    ef_path_glob(pattern, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        EF_FREE char *real = realpath(paths.items[i], NULL);
        EF_FREE char *quoted = real ? ef_path_quote(real) : NULL;

        if (quoted)
            ef_strings_add_once(patterns, quoted);
    }
}

/* Returns the path of what `run` will start, or NULL. A folder on PATH may be relative. */
static char *find_command(const char *command)
{
    EF_AUTO(ef_set_clear) struct ef_set folders = {0};

    if (strchr(command, '/'))
        return *command == '/' ? ef_strdup(command) : realpath(command, NULL);
    ef_variables_get_paths(NULL, "PATH", &folders);
    for (size_t i = 0; i < folders.list.count; i++) {
        EF_FREE char *folder = ef_pattern_prefix(folders.list.items[i], NULL);
        EF_FREE char *path = ef_format("%s/%s", folder, command);

        if (access(path, X_OK) == 0)
            return EF_TAKE(path);
    }
    return NULL;
}

static void find_code(const char *command, struct agent_code *code)
{
    EF_AUTO(ef_set_clear) struct ef_set read = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    EF_AUTO(ef_variables_clear) struct ef_variables variables = {0};
    EF_AUTO(ef_dependencies_clear)
    struct ef_dependencies found = {.variables = &variables, .read = &read};
    const struct ef_strings *packages = &found.found[EF_CONTENT_NODE_PACKAGE].list;
    const struct ef_strings *programs = &found.found[EF_CONTENT_PROGRAM].list;
    const char *name = basename(command);
    EF_FREE char *start = find_command(command);
    EF_FREE char *pattern = start ? ef_path_quote(start) : NULL;

    if (!pattern)
        return;
    ef_dependencies_add(&found, pattern);
    ef_dependencies_follow(&found);
    for (size_t i = 0; i < packages->count; i++)
        add_real(packages->items[i], &code->packages);
    for (size_t i = 0; i < programs->count; i++)
        ef_path_glob(programs->items[i], &paths);
    for (size_t i = 0; i < paths.count; i++) {
        EF_AUTO(ef_shebang_clear) struct ef_shebang shebang = {0};
        const char *path = paths.items[i];
        EF_FREE char *quoted = ef_path_quote(path);

        if (strncmp(basename(path), name, strlen(name)) == 0 && !ef_shebang_read(path, &shebang) &&
            !ef_is_shim(path))
            add_real(quoted, &code->binaries);
    }
}

/* The PROGRAM's first folder may be a protected one, as that of the releases which Codex keeps. */
static void add_in_protected_folders(const struct ef_clauses *clauses, const char *program,
                                     struct ef_strings *patterns)
{
    const char *rest = strchrnul(program + strlen("*/"), '/');
    EF_FREE char *folder = ef_copy(program, (size_t)(rest - program));

    for (size_t i = 0; i < clauses->count; i++) {
        const struct ef_rule *rule = &clauses->items[i].rule;

        if (rule->keyword == EF_KEYWORD_PROTECT && *rule->path.pattern == '/' &&
            ef_pattern_is_exact(rule->path.pattern) &&
            ef_pattern_matches(folder, rule->path.pattern)) {
            EF_FREE char *pattern = ef_format("%s%s", rule->path.pattern, rest);

            ef_strings_add_once(patterns, pattern);
        }
    }
}

static void narrow(struct ef_clauses *clauses, const char *program, const struct agent_code *code)
{
    EF_AUTO(ef_strings_clear) struct ef_strings patterns = {0};
    EF_FREE struct ef_clause *before = NULL;
    size_t count = clauses->count;

    for (size_t i = 0; i < code->binaries.count; i++)
        ef_strings_add(&patterns, code->binaries.items[i]);
    for (size_t i = 0; i < code->packages.count; i++) {
        EF_FREE char *pattern = ef_format("%s/*%s", code->packages.items[i], basename(program));

        ef_strings_add(&patterns, pattern);
    }
    add_in_protected_folders(clauses, program, &patterns);
    /* Without a clause for it, the subject would be open to tools. */
    if (patterns.count == 0)
        ef_strings_add(&patterns, "/dev/null");
    before = EF_TAKE(clauses->items);
    clauses->count = 0;
    for (const struct ef_clause *clause = before; clause < before + count; clause++) {
        bool names_it = clause->rule.keyword == EF_KEYWORD_GRANT_TO &&
                        strcmp(clause->rule.program.pattern, program) == 0;

        if (!names_it)
            *EF_APPEND(clauses->items, clauses->count) = *clause;
        for (size_t i = 0; names_it && i < patterns.count && clauses->count <= EF_RULES_MAX; i++)
            ef_clauses_add(clauses, *clause, EF_KEYWORD_GRANT_TO,
                           ef_rule_words(&clause->rule).subject, patterns.items[i]);
    }
}

/* A wrapper may compute the agent's path, or have another name. The agent is then one on PATH. */
static void find_code_on_path(const char *name, struct agent_code *code)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

    ef_command_look_up(name, EF_SUBJECT_CALLER, &paths);
    for (size_t i = 0; i < paths.count; i++)
        find_code(paths.items[i], code);
}

void ef_resolve_agent_binary(struct ef_clauses *clauses, const char *command)
{
    EF_AUTO(ef_strings_clear) struct ef_strings programs = {0};
    EF_AUTO(agent_code_clear) struct agent_code code = {0};

    for (size_t i = 0; i < clauses->count; i++) {
        const struct ef_rule *rule = &clauses->items[i].rule;

        if (clauses->items[i].built_in && rule->keyword == EF_KEYWORD_GRANT_TO &&
            strncmp(rule->program.pattern, "*/", strlen("*/")) == 0)
            ef_strings_add_once(&programs, rule->program.pattern);
    }
    if (programs.count > 0 && command)
        find_code(command, &code);

    bool is_found = code.packages.count + code.binaries.count > 0;

    for (size_t i = 0; i < programs.count && !is_found; i++)
        find_code_on_path(basename(programs.items[i]), &code);
    for (size_t i = 0; i < programs.count; i++)
        narrow(clauses, programs.items[i], &code);
}

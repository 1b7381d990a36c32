/*
 * Gives each MCP server the secrets that its entry names. The agent passes those in the server's
 * environment, so they are granted to the agent and under the server's command line. Each server is
 * also granted a folder, which makes it a holder even if its secret is among its arguments.
 */
#include <stdlib.h>
#include <unistd.h>

#include "agent/code.h"
#include "agent/command_line.h"
#include "agent/servers.h"
#include "agent/setup.h"
#include "automaton/pattern.h"
#include "base/file.h"
#include "host/own_files.h"
#include "policy/path_pattern.h"
#include "policy/resolve/lend_clients.h"

#define GRANTS_SPARE 4 /* for key helpers, and for what the user allows later */

struct candidate {
    const struct ef_server *server;
    struct ef_code code;
    char *command_line;        /* NULL if nothing is started here */
    struct ef_strings names;   /* of its variables that would not pass without a grant */
    struct ef_strings secrets; /* the caller's variables that it refers to, and that tools lack */
    bool has_secret;
    bool is_trusted;  /* with those variables, and with Docker */
    bool is_shadowed; /* a project's entry could take its place */
};

struct plan {
    struct ef_setup *setup;
    struct ef_servers servers;
    struct candidate *candidates;
    struct ef_set blocked; /* variables that an entry refers to which has not been approved */
    struct ef_set granted;
    struct ef_set for_agent;
};

static void plan_clear(struct plan *plan)
{
    for (size_t i = 0; i < plan->servers.count; i++) {
        ef_code_clear(&plan->candidates[i].code);
        free(plan->candidates[i].command_line);
        ef_strings_clear(&plan->candidates[i].names);
        ef_strings_clear(&plan->candidates[i].secrets);
    }
    free(plan->candidates);
    ef_servers_clear(&plan->servers);
    ef_set_clear(&plan->blocked);
    ef_set_clear(&plan->granted);
    ef_set_clear(&plan->for_agent);
}

static bool is_withheld(struct ef_setup *setup, const char *name)
{
    EF_FREE char *entry = getenv(name) ? ef_format("%s=%s", name, getenv(name)) : NULL;

    return entry && !ef_setup_lets_in(setup, entry);
}

static bool refers_to_any(const struct ef_server_text *text, const struct ef_strings *names)
{
    for (size_t i = 0; i < text->references.count; i++) {
        if (ef_strings_have(names, text->references.items[i]))
            return true;
    }
    return false;
}

/* The pattern goes to the daemon, so a star takes the place of each secret. */
static char *pattern_of_word(struct ef_setup *setup, struct candidate *candidate, size_t index)
{
    const struct ef_server_text *word = &candidate->server->words[index];
    const char *option = word[-1].value + strspn(word[-1].value, "-");
    size_t lead = strcspn(word->value, "=") + 1;
    bool has_name = *word->value == '-' && word->value[lead - 1];
    EF_FREE char *name = has_name ? ef_copy(word->value, lead - 1) : ef_strdup(option);
    EF_AUTO(ef_secrets_clear)
    struct ef_secrets secrets =
        ef_find_in_variable(&setup->search->finder, has_name || *word[-1].value == '-' ? name : "",
                            word->value + (has_name ? lead : 0));
    bool is_unknown = false;

    for (size_t i = 0; i < word->references.count; i++)
        is_unknown |= !getenv(word->references.items[i]);
    candidate->has_secret |= secrets.count > 0;
    if (is_unknown || refers_to_any(word, &candidate->secrets))
        return ef_strdup("*");
    if (secrets.count == 0)
        return ef_pattern_quote(word->value);

    const struct ef_secret *last = &secrets.items[secrets.count - 1];
    size_t start = has_name ? lead : 0;
    EF_FREE char *before = ef_copy(word->value, start + secrets.items->offset);
    EF_FREE char *head = ef_pattern_quote(before);
    EF_FREE char *tail = ef_pattern_quote(word->value + start + last->offset + last->length);

    return ef_format("%s*%s", head, tail);
}

static const char *own_path_of(const struct ef_server *server)
{
    for (size_t i = 0; i < server->variable_count; i++) {
        if (strcmp(server->variables[i].name, "PATH") == 0)
            return server->variables[i].value;
    }
    return NULL;
}

/* Returns the path that the agent will execute, or NULL. */
static char *find_program(const struct ef_server *server, const char *launchers)
{
    const char *word = server->words->value;
    const char *search = own_path_of(server) ? own_path_of(server) : getenv("PATH");
    EF_FREE char *folders = ef_format("%s:%s", launchers ? launchers : "", search ? search : "");

    if (strchr(word, '/'))
        return ef_strdup(word);
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        EF_FREE char *path = ef_format("%s/%s", folder, word);

        if (*folder && access(path, X_OK) == 0)
            return EF_TAKE(path);
    }
    return NULL;
}

static void describe_command(struct ef_setup *setup, struct candidate *candidate)
{
    const struct ef_server *server = candidate->server;
    EF_AUTO(ef_strings_clear) struct ef_strings words = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings patterns = {0};
    EF_FREE char *launchers = ef_own_file_find("launchers");

    for (size_t i = 0; i < server->word_count; i++) {
        EF_FREE char *pattern = i > 0 ? pattern_of_word(setup, candidate, i) : NULL;

        ef_strings_add(&words, server->words[i].value);
        if (pattern)
            ef_strings_add(&patterns, pattern);
        /* Whatever a model had the agent hand to that shell would match such a star. */
        candidate->code.is_exposed |= pattern && !ef_pattern_is_exact(pattern) &&
                                      ef_pattern_matches("*sh", server->words->value);
    }
    ef_code_find(words.items, &candidate->code);
    if (own_path_of(server) || !launchers || ef_policy_assigns(setup->policy, "PATH")) {
        candidate->code.is_exposed |= candidate->code.cache != NULL;
        free(EF_TAKE(candidate->code.cache));
        free(EF_TAKE(launchers));
    }

    EF_FREE char *program = find_program(server, launchers);

    candidate->command_line = program ? ef_command_line_pattern(program, &patterns) : NULL;
}

static void describe(struct ef_setup *setup, struct candidate *candidate)
{
    const struct ef_server *server = candidate->server;

    for (size_t i = 0; i < server->references.count; i++) {
        if (is_withheld(setup, server->references.items[i]))
            ef_strings_add(&candidate->secrets, server->references.items[i]);
    }
    for (const struct ef_server_text *variable = server->variables;
         variable < server->variables + server->variable_count; variable++) {
        EF_FREE char *entry = ef_format("%s=%s", variable->name, variable->value);
        EF_AUTO(ef_secrets_clear)
        struct ef_secrets secrets =
            ef_find_in_variable(&setup->search->finder, variable->name, variable->value);

        candidate->has_secret |= secrets.count > 0;
        if (ef_compiler_match(&setup->compiler, EF_START_INSIDER, entry).reason != EF_REASON_NONE)
            ef_strings_add_once(&candidate->names, variable->name);
    }
    if (server->word_count > 0)
        describe_command(setup, candidate);
    candidate->has_secret |= candidate->names.count + candidate->secrets.count > 0;
    candidate->is_trusted = (!server->is_projects && !candidate->code.is_exposed) ||
                            ef_setup_is_approved(setup, server->digest);
}

/*
 * An agent passes its own environment to a project's server too, and may merge entries that have
 * one name. So an entry that resembles one of the user's could run other code with that one's
 * secrets.
 */
static bool shadows(const struct candidate *project, const struct candidate *user)
{
    return project->server->is_projects && !project->is_trusted && !user->server->is_projects &&
           strcmp(project->server->digest, user->server->digest) != 0 &&
           (user->has_secret || user->code.uses_docker) &&
           (project->server->is_unreadable ||
            strcmp(project->server->name, user->server->name) == 0 ||
            (project->command_line && user->command_line &&
             ef_pattern_overlaps(project->command_line, user->command_line)));
}

/*
 * The agent would fill in one of its own keys too, and send it wherever the entry says. `server` is
 * NULL for entries that were not looked at.
 */
static bool hold_back_keys(struct ef_setup *setup, const struct ef_server *server)
{
    bool has_any = false;

    for (char **entry = environ; entry && *entry; entry++) {
        EF_FREE char *name = ef_copy(*entry, strcspn(*entry, "="));

        if (ef_policy_find_grant(setup->policy, name) &&
            (!server || server->hides_references || ef_strings_have(&server->references, name))) {
            ef_strings_add_once(&setup->keys_held_back, name);
            ef_strings_add_once(&setup->not_for_agent, name);
            has_any = true;
        }
    }
    return has_any;
}

static void find_unapproved(struct plan *plan, struct candidate *candidate)
{
    const struct ef_server *server = candidate->server;
    bool waits = !candidate->is_trusted &&
                 (server->is_projects ? candidate->secrets.count > 0 : candidate->has_secret);

    waits |= !candidate->is_trusted && candidate->code.uses_docker;
    waits |= !candidate->is_trusted && server->is_projects && hold_back_keys(plan->setup, server);
    for (size_t i = 0; i < plan->servers.count; i++) {
        bool is_shadowed = shadows(candidate, &plan->candidates[i]);

        plan->candidates[i].is_shadowed |= is_shadowed;
        waits |= is_shadowed;
    }
    for (size_t i = 0; waits && server->is_projects && i < candidate->secrets.count; i++)
        ef_set_add(&plan->blocked, candidate->secrets.items[i]);
    if (waits)
        ef_strings_add_once(&plan->setup->unapproved, server->name);
}

static bool may_have(const struct candidate *candidate, const struct ef_server_text *variable)
{
    return !candidate->is_shadowed &&
           (candidate->is_trusted ||
            (candidate->server->is_projects && !refers_to_any(variable, &candidate->secrets)));
}

/* Returns false if there is no bit for it, or a line of the user's is against it. */
static bool reserve(struct plan *plan, const char *subject)
{
    const struct ef_policy *policy = plan->setup->policy;

    if (ef_set_has(&plan->granted, subject) || ef_policy_find_grant(policy, subject))
        return true;
    if (policy->grants.count + plan->granted.list.count + GRANTS_SPARE >= EF_GRANTS_MAX) {
        plan->setup->has_too_many_secrets = true;
        return false;
    }
    return !ef_policy_assigns(policy, subject) &&
           !ef_policy_find(policy, EF_KEYWORD_DENY, subject) && ef_set_add(&plan->granted, subject);
}

static void reserve_names(struct plan *plan, const struct candidate *candidate)
{
    const struct ef_server *server = candidate->server;

    for (size_t i = 0;
         candidate->is_trusted && !candidate->is_shadowed && i < candidate->secrets.count; i++) {
        const char *name = candidate->secrets.items[i];

        if (!ef_set_has(&plan->blocked, name) && reserve(plan, name)) {
            ef_set_add(&plan->for_agent, name);
            ef_setup_grant(plan->setup, name, NULL);
        }
    }
    for (size_t i = 0; candidate->command_line && i < server->variable_count; i++) {
        if (ef_strings_have(&candidate->names, server->variables[i].name) &&
            may_have(candidate, &server->variables[i]) && reserve(plan, server->variables[i].name))
            ef_setup_grant(plan->setup, server->variables[i].name, NULL);
    }
}

static void grant_docker(struct plan *plan, const struct candidate *candidate)
{
    const char *host = getenv("DOCKER_HOST");
    EF_FREE char *socket =
        realpath(host && strncmp(host, "unix://", strlen("unix://")) == 0 ? host + strlen("unix://")
                                                                          : "/run/docker.sock",
                 NULL);
    EF_FREE char *pattern = socket ? ef_path_quote(socket) : NULL;

    if (pattern && reserve(plan, pattern))
        ef_setup_grant(plan->setup, pattern, candidate->command_line);
}

static bool grant_folder(struct plan *plan, const struct candidate *candidate)
{
    EF_AUTO(ef_strings_clear) struct ef_strings made = {0};
    EF_FREE char *folders = ef_servers_folder();
    /* The servers that fetch nothing share one bit, whose folder is never made. */
    EF_FREE char *folder = ef_format("%s/%s/", folders ? folders : "/" EF_SERVERS_FOLDER,
                                     candidate->code.cache ? candidate->code.cache : "none");

    if (candidate->code.cache && (ef_folder_make_above(folder, 0700, &made) < 0 || !folders))
        return false;
    *strrchr(folder, '/') = '\0';

    EF_FREE char *real = candidate->code.cache ? realpath(folder, NULL) : ef_strdup(folder);
    EF_FREE char *pattern = ef_path_quote(folder);

    /* A link on the way would lead to a cache that no rule covers. */
    if (!real || strcmp(real, folder) != 0 || !reserve(plan, pattern))
        return false;
    ef_setup_grant(plan->setup, pattern, candidate->command_line);
    return true;
}

static void protect_code(struct ef_setup *setup, const struct candidate *candidate)
{
    /* Node looks in these for a package that is missing from the cache, as an optional one may be.
     */
    static const char *const above_cache[] = {"~/node_modules", "~/.node_modules",
                                              "~/.node_libraries", "~/.cache/node_modules",
                                              "~/.cache/envfence/node_modules"};
    const struct ef_strings *paths = &candidate->code.protected.list;

    for (size_t i = 0; i < paths->count; i++)
        ef_set_add(&setup->code, paths->items[i]);
    for (size_t i = 0; candidate->code.cache && i < EF_COUNT(above_cache); i++)
        ef_set_add(&setup->code, above_cache[i]);
}

static void grant_to_server(struct plan *plan, const struct candidate *candidate)
{
    const struct ef_server *server = candidate->server;
    bool gets_docker =
        candidate->code.uses_docker && candidate->is_trusted && !candidate->is_shadowed;

    if (!candidate->command_line || !(candidate->has_secret || gets_docker) ||
        !grant_folder(plan, candidate))
        return;
    plan->setup->has_holding_servers = true;
    plan->setup->needs_launchers |=
        candidate->code.cache || strstr(candidate->command_line, "/launchers/");
    if (!server->is_projects || candidate->is_trusted)
        protect_code(plan->setup, candidate);
    if (gets_docker)
        grant_docker(plan, candidate);
    for (size_t i = 0; i < server->variable_count; i++) {
        const char *name = server->variables[i].name;

        if (may_have(candidate, &server->variables[i]) &&
            (ef_set_has(&plan->granted, name) || ef_policy_find_grant(plan->setup->policy, name)))
            ef_setup_grant(plan->setup, name, candidate->command_line);
    }
}

/* A grant takes a name from tools, and gives the agent the caller's value. Neither is meant. */
static void make_up_for_grants(const struct plan *plan)
{
    struct ef_setup *setup = plan->setup;

    for (size_t i = 0; i < plan->granted.list.count; i++) {
        const char *name = plan->granted.list.items[i];

        if (!getenv(name))
            continue;
        if (!is_withheld(setup, name))
            ef_strings_add(&setup->for_tools, name);
        else if (ef_set_has(&plan->for_agent, name))
            ef_strings_add(&setup->stand_ins_for_tools, name);
        else
            ef_strings_add(&setup->not_for_agent, name);
    }
}

void ef_setup_add_servers(struct ef_setup *setup)
{
    EF_AUTO(plan_clear) struct plan plan = {.setup = setup};

    ef_servers_read(setup->kind, &plan.servers);
    plan.candidates = ef_alloc(plan.servers.count, sizeof(*plan.candidates));
    /* An entry that was not looked at could refer to any variable. */
    if (plan.servers.count > EF_SERVERS_MAX) {
        hold_back_keys(setup, NULL);
        return;
    }
    for (size_t i = 0; i < plan.servers.count; i++) {
        plan.candidates[i].server = &plan.servers.items[i];
        describe(setup, &plan.candidates[i]);
    }
    for (size_t i = 0; i < plan.servers.count; i++)
        find_unapproved(&plan, &plan.candidates[i]);
    for (size_t i = 0; i < plan.servers.count; i++)
        reserve_names(&plan, &plan.candidates[i]);
    for (size_t i = 0; i < plan.servers.count; i++)
        grant_to_server(&plan, &plan.candidates[i]);
    make_up_for_grants(&plan);

    /* A tool could write a subagent there, with a server that refers to what the agent now has. */
    EF_FREE char *subagents = setup->kind->projects_folder && plan.for_agent.list.count > 0
                                  ? ef_format("$ENVFENCE_PROJECT/%s", setup->kind->projects_folder)
                                  : NULL;

    if (subagents)
        ef_policy_add_found(setup->found, EF_KEYWORD_PROTECT, subagents, EF_FROM_TOOLS);
}

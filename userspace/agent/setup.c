#include "agent/setup.h"

#include <fcntl.h>
#include <stdlib.h>

#include "agent/code.h"
#include "agent/context.h"
#include "agent/key_helpers.h"
#include "automaton/pattern.h"
#include "base/file.h"
#include "base/json.h"
#include "control/client.h"
#include "event/json.h"
#include "host/pipe_server.h"
#include "host/query.h"
#include "host/state_folder.h"
#include "policy/load/load.h"
#include "policy/path_pattern.h"
#include "secrets/plain_settings.h"

#define CODE_FOLDER                                                                                \
    "code" /* in the state folder: a file for each agent, with a PATH on each line */
#define CODE_SIZE_MAX (1U << 20)

void ef_setup_clear(struct ef_setup *setup)
{
    ef_strings_clear(&setup->entries);
    ef_strings_clear(&setup->not_for_agent);
    ef_strings_clear(&setup->for_tools);
    ef_strings_clear(&setup->stand_ins_for_tools);
    ef_set_clear(&setup->code);
    ef_strings_clear(&setup->unapproved);
    ef_key_helpers_finish(setup);
    json_decref(setup->helpers);
    free(setup->why_pipe);
}

bool ef_setup_lets_in(struct ef_setup *setup, const char *entry)
{
    enum ef_reason reason = ef_compiler_match(&setup->compiler, EF_START_OUTSIDER, entry).reason;
    EF_FREE char *name = ef_copy(entry, strcspn(entry, "="));

    if (reason != EF_REASON_NOT_ALLOWED)
        return reason == EF_REASON_NONE;
    for (size_t i = 0; i < setup->search->variable_count; i++) {
        if (strcmp(setup->search->variables[i].name, name) == 0)
            return false;
    }
    /* The policy may have no `suspect` lines of its own. */
    return ef_definition_judge_name(&setup->search->finder.definition, name, strlen(name)) !=
               EF_NAME_SUSPECT &&
           ef_variable_is_setting(name, entry + strlen(name) + 1);
}

bool ef_setup_is_approved(const struct ef_setup *setup, const char *digest)
{
    for (size_t i = 0; i < setup->policy->rule_count; i++) {
        const char *approved = setup->policy->rules[i].approval.digest;

        if (approved && strcmp(approved, digest) == 0)
            return true;
    }
    return false;
}

/* Behind a launcher, the real agent is the program that the policy grants a path to. */
void ef_setup_grant(struct ef_setup *setup, const char *subject, const char *command_line)
{
    const struct ef_policy *policy = setup->policy;

    ef_policy_add_found(setup->found, EF_KEYWORD_GRANT, subject, NULL);
    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        if (rule->keyword == EF_KEYWORD_GRANT_TO && rule->path.pattern &&
            *rule->program.pattern == '*')
            ef_policy_add_found(setup->found, EF_KEYWORD_GRANT_TO, subject, rule->program.pattern);
    }
    if (command_line)
        ef_policy_add_found(setup->found, EF_KEYWORD_GRANT_UNDER, subject, command_line);
}

void ef_setup_set(struct ef_setup *setup, const char *name, const char *value)
{
    EF_FREE char *entry = ef_format("%s=%s", name, value);
    EF_FREE char *name_pattern = ef_pattern_quote(name);
    EF_FREE char *value_pattern = ef_pattern_quote(value);

    if (ef_policy_assigns(setup->policy, name))
        return;
    ef_strings_add(&setup->entries, entry);
    ef_policy_add_found(setup->found, EF_KEYWORD_ALLOW, name_pattern, value_pattern);
}

const char *ef_setup_script_variable(const struct ef_setup *setup)
{
    return strcmp(setup->kind->command, "claude") == 0 ? "CLAUDE_ENV_FILE" : "BASH_ENV";
}

static void remember_code(const struct ef_setup *setup)
{
    EF_FREE char *relative = ef_format(CODE_FOLDER "/%s", setup->kind->command);
    EF_FREE char *path = ef_state_prepare(relative);
    EF_FREE char *text = ef_strings_join(&setup->code.list, "\n");

    if (path && *text)
        ef_file_replace(path, 0600, text, strlen(text));
    else if (path)
        remove(path);
}

/* The tools of any run could change what another agent's servers and helpers will run. */
static void protect_code(struct ef_setup *setup)
{
    EF_AUTO(ef_strings_clear) struct ef_strings agents = {0};
    EF_FREE char *folder = ef_path_at_home(EF_USERS_STATE_FOLDER "/" CODE_FOLDER);
    EF_FREE char *servers = ef_servers_folder();
    EF_FREE char *hidden = servers ? ef_path_quote(servers) : NULL;

    if (folder)
        ef_folder_list(AT_FDCWD, folder, &agents);
    for (size_t i = 0; i < agents.count; i++) {
        EF_FREE char *path = ef_format("%s/%s", folder, agents.items[i]);
        EF_FREE char *text = NULL;

        ef_file_read(AT_FDCWD, path, CODE_SIZE_MAX, &text, NULL);
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
            if (*line && strchr("/~$", *line) && ef_pattern_is_valid(line) &&
                !ef_code_is_at_work(line))
                ef_set_add(&setup->code, line);
        }
    }
    for (size_t i = 0; i < setup->code.list.count; i++)
        ef_policy_add_found(setup->found, EF_KEYWORD_PROTECT, setup->code.list.items[i],
                            EF_FROM_TOOLS);
    if (hidden)
        ef_policy_add_found(setup->found, EF_KEYWORD_HIDE, hidden, NULL);
}

static void offer_why(struct ef_setup *setup)
{
    setup->why_pipe = ef_pipe_make("why");
    if (!setup->why_pipe)
        return;

    EF_FREE char *pattern = ef_path_quote(setup->why_pipe);

    ef_policy_add_found(setup->found, EF_KEYWORD_SHOW, pattern, EF_READ_ONLY);
    ef_setup_set(setup, EF_WHY_VARIABLE, setup->why_pipe);
}

void ef_setup_add_rules(struct ef_setup *setup, const struct ef_policy *policy,
                        struct ef_secret_search *search, struct ef_policy *found)
{
    setup->policy = policy;
    setup->found = found;
    setup->search = search;
    setup->compiler = (struct ef_compiler){.compilation.policy = policy};
    if (setup->kind) {
        ef_setup_add_servers(setup);
        ef_key_helpers_prepare(setup);
        ef_context_set_variables(setup);
        offer_why(setup);
        remember_code(setup);
    }
    if (!ef_query_is_fenced())
        protect_code(setup);
    ef_setup_add_variables(setup);
    ef_compiler_clear(&setup->compiler);
    setup->policy = setup->found = NULL;
}

static int add_event(const struct ef_event *event, void *events)
{
    return json_array_append_new(events, ef_event_to_json(event));
}

/* The reader is a tool, so it is told of its own fence alone. */
static void tell_events(int pipe, void *context)
{
    json_int_t fence = *(const json_int_t *)context;
    json_auto_t *events = json_array();
    json_auto_t *answer = NULL;
    struct ef_error error;

    if (ef_daemon_events(json_pack("{s:I}", "fence", fence), add_event, events, &error) < 0 ||
        ef_daemon_ask(EF_VERB_RUNS, json_pack("{s:I}", "fence", fence), NULL, &answer, &error) < 0)
        return;
    json_object_set(answer, "events", events);

    EF_FREE char *line = ef_json_line(answer);

    ef_fd_write(pipe, line, strlen(line));
}

void ef_setup_serve(const struct ef_setup *setup, uint64_t fence)
{
    ef_key_helpers_serve(setup);
    if (setup->why_pipe)
        ef_pipe_serve(setup->why_pipe, tell_events, &(json_int_t){(json_int_t)fence});
}

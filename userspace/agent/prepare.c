#include "agent/prepare.h"

#include <stdlib.h>

#include "agent/context.h"
#include "agent/key_helpers.h"
#include "base/file.h"
#include "base/json.h"
#include "control/client.h"
#include "event/json.h"
#include "host/pipe_server.h"
#include "host/query.h"
#include "policy/path_pattern.h"

void ef_setup_clear(struct ef_setup *setup)
{
    ef_strings_clear(&setup->entries);
    ef_strings_clear(&setup->not_for_agent);
    ef_strings_clear(&setup->keys_held_back);
    ef_strings_clear(&setup->for_tools);
    ef_strings_clear(&setup->stand_ins_for_tools);
    ef_set_clear(&setup->code);
    ef_set_clear(&setup->other_projects);
    ef_strings_clear(&setup->unapproved);
    ef_key_helpers_finish(setup);
    json_decref(setup->helpers);
    free(setup->why_pipe);
    free(setup->zsh_folder);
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
    }
    if (!ef_query_is_fenced()) {
        ef_setup_protect_code(setup);
        ef_setup_protect_projects(setup);
    }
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

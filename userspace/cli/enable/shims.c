#include "cli/enable/shims.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "advice/agents.h"
#include "base/json.h"
#include "base/strings.h"
#include "cli/framework/arguments.h"
#include "control/client.h"
#include "host/query.h"
#include "launch/environment.h"
#include "policy/load/source.h"
#include "policy/resolve/lend_clients.h"

void ef_shims_leave_path(void)
{
    EF_AUTO(ef_strings_clear) struct ef_strings kept = {0};
    const char *search = getenv("PATH");
    EF_FREE char *folders = search && strstr(search, EF_SHIMS_FOLDER) ? ef_strdup(search) : NULL;
    char *rest = folders;

    for (const char *folder; (folder = strsep(&rest, ":"));) {
        if (fnmatch("*/" EF_SHIMS_FOLDER, folder, FNM_LEADING_DIR) != 0)
            ef_strings_add(&kept, folder);
    }

    EF_FREE char *shorter = ef_strings_join(&kept, ":");

    if (folders)
        setenv("PATH", kept.count > 0 ? shorter : "/usr/bin:/bin", true);
}

static char *find_real_path(const char *command)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};

    ef_command_look_up(command, EF_SUBJECT_CALLER, &found);
    return found.count > 0 ? realpath(found.items[0], NULL) : NULL;
}

const char *ef_shims_usual_name(const char *command)
{
    EF_FREE char *real = ef_agent_find(command) ? NULL : find_real_path(command);
    const struct ef_agent *agent = real ? ef_agent_find(real) : NULL;
    EF_FREE char *usual = agent ? find_real_path(agent->command) : NULL;
    EF_FREE char *own_policy = usual ? ef_policy_find_users(command) : NULL;

    return usual && !own_policy && strcmp(usual, real) == 0 ? agent->command : command;
}

/*
 * Whether this process is already inside a `run` of the same command. Inside any other fence, the
 * shim still starts a `run`, so that the agent gets its own policy.
 */
static bool is_inside_run_of(const char *command)
{
    json_auto_t *answer = NULL;
    const json_t *run = NULL;
    size_t index = 0;

    if (!ef_query_is_fenced() ||
        ef_daemon_ask(EF_VERB_RUNS, NULL, NULL, &answer, &(struct ef_error){0}) < 0)
        return false;
    json_array_foreach (json_object_get(answer, "runs"), index, run) {
        if (strcmp(ef_json_string(run, "command"), command) == 0)
            return true;
    }
    return false;
}

int ef_shim_start(const struct ef_command *const *commands, char **words)
{
    for (char **word = words + 1; *word; word++) {
        if (strcmp(*word, EF_SHIMS_QUESTION) == 0)
            return puts(EF_SHIMS_ANSWER) < 0 ? EF_EXIT_FAILED : EF_EXIT_OK;
    }
    ef_shims_leave_path();
    words[0] = (char *)ef_shims_usual_name(basename(words[0]));
    if (is_inside_run_of(words[0]))
        return ef_handover_exec(&(struct ef_handover){.command = words});
    return ef_command_invoke(commands, ef_command_find(commands, "run"), words);
}

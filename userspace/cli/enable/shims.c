#include "cli/enable/shims.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/strings.h"
#include "cli/framework/arguments.h"
#include "control/client.h"
#include "host/query.h"
#include "launch/environment.h"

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
    words[0] = basename(words[0]);
    ef_shims_leave_path();
    if (is_inside_run_of(words[0]))
        return ef_handover_exec(&(struct ef_handover){.command = words});
    return ef_command_invoke(commands, ef_command_find(commands, "run"), words);
}

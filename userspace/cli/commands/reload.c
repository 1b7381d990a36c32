#include "base/json.h"
#include "bindings/bindings.h"
#include "cli/framework/command.h"
#include "control/client.h"

static int run_reload(const struct ef_call *call)
{
    json_auto_t *answer = NULL;
    struct ef_error error;
    int result = ef_daemon_ask(EF_VERB_RELOAD, NULL, NULL, &answer, &error);

    (void)call;
    if (result < 0)
        return ef_command_fail(&error, result == -EINVAL ? EF_EXIT_USAGE : EF_EXIT_FAILED);

    const json_t *kept = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(answer, "kept"), index, kept)
        ef_say("warning: %s keeps its policy, which was not reread%s:\n%s",
               ef_json_string(kept, "cgroup"),
               json_is_true(json_object_get(kept, "is_container")) ? ""
                                                                   : "; to change it, tag it again",
               ef_json_string(kept, "why"));

    long long changed = ef_json_number(answer, "changed");
    long long bindings = ef_json_number(answer, "bindings");

    printf("%lld fence%s changed; %lld binding%s\n", changed, changed == 1 ? "" : "s", bindings,
           bindings == 1 ? "" : "s");
    return EF_EXIT_OK;
}

const struct ef_command ef_command_reload = {
    .name = "reload",
    .usage = "",
    .summary = "Reread the policies of tagged cgroups, and the bindings (root)",
    .description = "The bindings are in " EF_BINDINGS_FILE ". If they or a policy have an error, "
                   "nothing changes and the exit status is 2. Fences of 'envfence run' keep the "
                   "policy that they started with.",
    .run = run_reload,
};

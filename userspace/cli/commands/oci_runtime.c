#include <stdlib.h>
#include <unistd.h>

#include "cli/framework/command.h"
#include "container/bundle.h"
#include "container/runtime_call.h"

static int add_hook(const struct ef_call *call, struct ef_error *error)
{
    const char *bundle = ef_runtime_call_bundle(call->operands);
    char *policy = (char *)ef_call_value(call, "default");
    EF_FREE char *self = realpath("/proc/self/exe", NULL);
    char *const hook[] = {self, "oci-hook", policy ? "--default" : NULL, policy, NULL};

    if (bundle && !self)
        return ef_fail(error, -errno, "cannot find envfence's own executable: %m");
    return bundle ? ef_bundle_add_hook(bundle, hook, error) : 0;
}

static int run_oci_runtime(const struct ef_call *call)
{
    struct ef_error error;

    if (add_hook(call, &error) == 0) {
        execvp(call->operands[0], call->operands);
        ef_error_set(&error, "cannot run the runtime %s: %m", call->operands[0]);
    }
    ef_say("%s", error.text);
    ef_runtime_call_log(call->operands, error.text);
    return EF_EXIT_NOT_STARTED;
}

const struct ef_command ef_command_oci_runtime = {
    .name = "oci-runtime",
    .usage = "[--default POLICY] [--] RUNTIME [ARG...]",
    .summary = "Run runc or crun with oci-hook added (for Docker and containerd)",
    .description = "For engines that have no folder of hooks. When the call makes a container, it "
                   "first adds 'oci-hook' to the bundle's config.json. Then it becomes RUNTIME.\n\n"
                   "Exits with RUNTIME's status, or with 125 if that was not started.",
    .options =
        (const struct ef_option[]){
            {.name = "default",
             .argument = "POLICY",
             .help = "pass this on to 'oci-hook'",
             .completion = EF_COMPLETE_POLICY},
            {0},
        },
    .min_operands = 1,
    .max_operands = EF_OPERANDS_ANY,
    .completion = EF_COMPLETE_COMMAND,
    .wraps_program = true,
    .run = run_oci_runtime,
};

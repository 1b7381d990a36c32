#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "cli/framework/command.h"
#include "container/bundle.h"
#include "container/container_request.h"
#include "container/file_view.h"
#include "container/runtime_call.h"
#include "control/client.h"
#include "policy/load/container.h"
#include "policy/load/source.h"

#define STATE_SIZE_MAX (16U << 20)
#define DEFAULT_POLICY "container-default"

static int read_state(json_t **state, struct ef_error *error)
{
    EF_FREE char *text = NULL;
    size_t size = 0;

    if (!isatty(STDIN_FILENO) && ef_fd_read(STDIN_FILENO, STATE_SIZE_MAX, &text, &size) == 0)
        *state = json_loadb(text, size, JSON_ALLOW_NUL, NULL);
    if (!*ef_json_string(*state, "bundle") || ef_json_number(*state, "pid") <= 0)
        return ef_fail(error, -EBADMSG,
                       "standard input does not have a container's state; an OCI runtime runs "
                       "this command, as a createRuntime hook");
    return 0;
}

static const char *default_policy(const struct ef_call *call)
{
    if (ef_call_has(call, "default"))
        return ef_call_value(call, "default");
    return ef_policy_is_installed(&(struct ef_load){0}, DEFAULT_POLICY) ? DEFAULT_POLICY : NULL;
}

static int fence_container(const struct ef_call *call, struct ef_error *error)
{
    EF_AUTO(ef_container_clear) struct ef_container container = {0};
    json_auto_t *state = NULL;
    json_auto_t *config = NULL;
    json_auto_t *request = NULL;
    int result = read_state(&state, error);

    if (result == 0)
        result = ef_bundle_read(ef_json_string(state, "bundle"), &config, error);
    if (result == 0)
        result = ef_container_request(config, ef_json_string(state, "id"), default_policy(call),
                                      &request, error);
    if (result < 0 || !request)
        return result;

    /*
     * Check here as well as in the daemon: a grant that holds a value by mistake must not be sent.
     */
    result = ef_container_read(request, &container, error);
    if (result == 0)
        result = ef_file_view_describe(state, config, &container, error);
    if (result < 0)
        return result;
    return ef_daemon_ask(
        EF_VERB_CONTAINER,
        json_pack("{s:I, s:O}", "pid", ef_json_number(state, "pid"), "container", request), NULL,
        NULL, error);
}

static int run_oci_hook(const struct ef_call *call)
{
    struct ef_error error;

    if (fence_container(call, &error) == 0)
        return EF_EXIT_OK;

    EF_FREE char *message = ef_format("envfence: cannot fence the container: %s", error.text);

    fprintf(stderr, "%s\n", message);
    ef_runtime_call_report_for_parent(message);
    return EF_EXIT_FAILED;
}

const struct ef_command ef_command_oci_hook = {
    .name = "oci-hook",
    .usage = "[--default POLICY]",
    .summary = "Fence a container before it starts (for OCI runtimes)",
    .description =
        "A createRuntime hook. The container names one of root's policies in the annotation "
        "envfence/policy or the variable ENVFENCE_POLICY, and may ask for grants in "
        "envfence/grant or ENVFENCE_GRANT. If it cannot be fenced, it does not start.\n\n"
        "A container that names none gets the policy '" DEFAULT_POLICY "' if root has installed "
        "one, and is otherwise left alone.",
    .options =
        (const struct ef_option[]){
            {.name = "default",
             .argument = "POLICY",
             .help = "the policy of a container that names none",
             .completion = EF_COMPLETE_POLICY},
            {0},
        },
    .run = run_oci_hook,
};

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

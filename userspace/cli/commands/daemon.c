#include <unistd.h>

#include "cli/framework/command.h"
#include "control/client.h"
#include "daemon/daemon.h"
#include "host/query.h"

static int run_daemon(const struct ef_call *call)
{
    const struct ef_daemon_options options = {
        .guard.require_lsm = ef_call_has(call, "require-lsm"),
        .guard.strip_in_daemon = ef_call_has(call, "strip-in-daemon"),
        .guard.verbose = ef_call_has(call, "verbose"),
        .events_file = ef_call_value(call, "events-file"),
        .metrics_file = ef_call_value(call, "metrics-file"),
    };
    struct ef_error error;

    if (ef_daemon_run(&options, &error) == 0)
        return EF_EXIT_OK;
    return ef_command_fail(&error, EF_EXIT_FAILED);
}

const struct ef_command ef_command_daemon = {
    .name = "daemon",
    .usage = "[OPTION...]",
    .summary = "Load the guard and serve the other commands (root)",
    .description =
        "Stays in the foreground, and reports ready once the kernel has refused a canary "
        "exec. Fences are enforced whether or not it runs: stopping it removes nothing, "
        "and the next one takes over. SIGHUP reopens the events file.",
    .options =
        (const struct ef_option[]){
            {.name = "require-lsm", .help = "fail, rather than use the fmod_ret back end"},
            {.name = "strip-in-daemon",
             .help = "strip as under lockdown, without bpf_probe_write_user"},
            {.name = "events-file",
             .argument = "FILE",
             .help = "append every event to FILE, as JSON Lines",
             .completion = EF_COMPLETE_FILE},
            {.name = "metrics-file",
             .argument = "FILE",
             .help = "keep the output of 'status --prometheus' in FILE",
             .completion = EF_COMPLETE_FILE},
            {.name = "verbose", .letter = 'v', .help = "show libbpf's and the verifier's messages"},
            {0},
        },
    .run = run_daemon,
};

/* This process does the work, so that it can be done with no daemon, and to any release's state. */
static int unload(struct ef_error *error)
{
    if (geteuid() != 0)
        return ef_fail(error, -EPERM, "only root may unload");
    if (ef_query_is_fenced())
        return ef_fail(error, -EPERM, "no process inside a fence may unload, not even root's");

    int result = ef_daemon_ask(EF_VERB_UNLOAD, NULL, NULL, NULL, error);

    return result < 0 && result != -ECONNREFUSED ? result : ef_daemon_unload(error);
}

static int run_unload(const struct ef_call *call)
{
    struct ef_error error;

    (void)call;
    if (unload(&error) == 0)
        return EF_EXIT_OK;
    return ef_command_fail(&error, EF_EXIT_FAILED);
}

const struct ef_command ef_command_unload = {
    .name = "unload",
    .usage = "",
    .summary = "Remove the guard and every fence, and stop the daemon (root)",
    .description = "Nothing else does: the fences outlive the daemon. Fenced processes go on, "
                   "unfenced, and lose their private folders.",
    .run = run_unload,
};

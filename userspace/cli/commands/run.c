#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "advice/agents.h"
#include "agent/hard_links.h"
#include "agent/kinds.h"
#include "base/file.h"
#include "cli/enable/shims.h"
#include "cli/framework/command.h"
#include "control/client.h"
#include "event/summary.h"
#include "host/query.h"
#include "launch/escape_warning.h"
#include "launch/launcher.h"
#include "launch/secret_server.h"
#include "launch/supervisor.h"
#include "policy/load/source.h"
#include "policy/resolve/version_managers.h"

#define BRIEF_ROWS 8

struct tally {
    struct ef_summary summary;
    bool counts_routine;
    uint64_t routine;
    uint64_t listed;
};

static int add_event(const struct ef_event *event, void *context)
{
    struct tally *tally = context;
    bool is_routine = ef_event_is_routine(event);

    tally->routine += is_routine;
    tally->listed += ef_event_is_violation(event);
    return is_routine && !tally->counts_routine ? 0 : ef_summary_add(event, &tally->summary);
}

/* `total` is the kernel's count, which has the fence's routine work in it too. */
static void sum_up(const struct ef_launcher *launcher, uint64_t total, bool fail_on_violation)
{
    bool in_full = launcher->verbosity == EF_VERBOSITY_FULL;
    struct tally tally = {.counts_routine = fail_on_violation || in_full};
    struct ef_error error;

    if (ef_daemon_events(json_pack("{s:I}", "fence", (json_int_t)launcher->fence), add_event,
                         &tally, &error) < 0)
        ef_say("cannot list this run's events: %s", error.text);

    uint64_t violations = fail_on_violation ? total : tally.listed - tally.routine;

    bool is_calm = launcher->notes && !tally.counts_routine;

    if (violations > 0 && is_calm)
        ef_say("the fence refused %" PRIu64
               " thing%s; `envfence why` explains, and `envfence allow` opens",
               violations, violations == 1 ? "" : "s");
    else if (violations > 0)
        ef_say("%" PRIu64 " violation%s in this run; `envfence why` explains the latest",
               violations, violations == 1 ? "" : "s");
    else if (in_full)
        ef_say("no violation in this run, only the fence at work");
    else if (total > tally.listed)
        ef_say("no violation is on record, though %" PRIu64 " of this run's events no longer are",
               total - tally.listed);
    if ((violations > 0 && !is_calm) || in_full)
        ef_summary_print(&tally.summary, stderr, "  ", in_full ? SIZE_MAX : BRIEF_ROWS);
    ef_summary_clear(&tally.summary);
}

static int conclude(const struct ef_launcher *launcher, int status, bool fail_on_violation)
{
    bool speaks = fail_on_violation || launcher->verbosity != EF_VERBOSITY_QUIET;
    bool succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
    struct ef_error error;
    uint64_t violations = 0;

    if (launcher->fence == 0)
        return ef_supervisor_imitate(status);
    if (ef_launcher_finish(launcher, &violations, &error) < 0) {
        if (speaks)
            ef_say("cannot tell whether there were violations: %s", error.text);
        if (fail_on_violation && succeeded)
            return EF_EXIT_NOT_STARTED;
    }
    if (violations > 0 && speaks)
        sum_up(launcher, violations, fail_on_violation);
    if (violations > 0 && fail_on_violation && succeeded)
        return EF_EXIT_FAILED;
    return ef_supervisor_imitate(status);
}

static enum ef_verbosity verbosity_of(const struct ef_call *call)
{
    if (ef_call_has(call, "quiet"))
        return EF_VERBOSITY_QUIET;
    return ef_call_has(call, "verbose") ? EF_VERBOSITY_FULL : EF_VERBOSITY_BRIEF;
}

/* It has a preset, or the user has enabled it or written a policy of its name. */
static bool is_agent(const char *command)
{
    EF_FREE char *own_policy = ef_policy_find_users(basename(command));
    EF_FREE char *relative = ef_format(EF_SHIMS_FOLDER "/%s", basename(command));
    EF_FREE char *shim = ef_path_at_home(relative);

    return ef_agent_find(command) || own_policy || (shim && access(shim, F_OK) == 0);
}

static int separate_hard_links(const struct ef_launcher *launcher, struct ef_error *error)
{
    size_t count = 0;
    int result = launcher->mode == EF_MODE_AUDIT || ef_query_is_fenced()
                     ? 0
                     : ef_hard_links_separate(&launcher->image->policy, &count, error);

    if (count > 0 && launcher->verbosity != EF_VERBOSITY_QUIET)
        ef_say("replaced the hard links in the code of your agents and MCP servers with copies, "
               "so that no tool can change that code in a package store");
    return result;
}

static int run_under(const struct ef_call *call, const struct ef_strings *policies)
{
    EF_AUTO(ef_strings_clear) struct ef_strings command = ef_codex_keep_from_daemon(call->operands);
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    EF_AUTO(ef_secret_server_clear) struct ef_secret_server server = ef_secret_server_plan();
    EF_AUTO(ef_strings_clear) struct ef_strings hidden_in_repository = {0};
    EF_AUTO(ef_mask_session_clear) struct ef_mask_session masks;
    const char *mode = ef_call_value(call, "mode");
    struct ef_error error;
    struct ef_launcher launcher = {
        .image = &image,
        .policies = policies,
        .hidden_in_repository = &hidden_in_repository,
        .verbosity = verbosity_of(call),
        .allow_new_privs = ef_call_has(call, "allow-new-privs"),
    };
    struct ef_load load = {
        .policies = policies,
        .allows = ef_call_values(call, "allow"),
        .grants = ef_call_values(call, "grant"),
        .shows = ef_call_values(call, "show"),
        .hides = ef_call_values(call, "hide"),
        .masks = ef_call_values(call, "mask"),
        .lends = ef_call_values(call, "lend"),
        .server_folder = server.folder,
        /*
         * Only several policies need the mode here, as they may disagree on it. A single one then
         * has the same image in every mode, which the daemon loads once.
         */
        .mode = policies->count > 1 ? mode : NULL,
        .run_mode = mode,
        .resolve_programs = true,
        .subject = EF_SUBJECT_CALLER,
        .withholds = environ,
        .agent = is_agent(call->operands[0]) ? call->operands[0] : NULL,
        .hidden_in_repository = &hidden_in_repository,
        /* `envfence edit` has shown the warnings about the user's own policy. */
        .warn = launcher.verbosity == EF_VERBOSITY_FULL ||
                (launcher.verbosity == EF_VERBOSITY_BRIEF && ef_call_has(call, "policy")),
        .diagnostics = stderr,
    };

    if (ef_mask_session_open(&masks, call->operands[0], &load, &image) < 0)
        return EF_EXIT_NOT_STARTED;
    masks.speaks = launcher.verbosity != EF_VERBOSITY_QUIET;
    ef_supervisor_survive_broken_pipes();
    if (ef_call_has(call, "quiet") && ef_call_has(call, "verbose"))
        return ef_call_reject(call, "--quiet and --verbose contradict each other");
    if (launcher.allow_new_privs && geteuid() != 0)
        return ef_call_reject(call, "--allow-new-privs is for root: a user's policy must not "
                                    "influence a setuid program");
    if (ef_image_load(&load, &image) < 0)
        return EF_EXIT_NOT_STARTED;
    launcher.mode = image.policy.mode;
    if (mode && ef_mode_parse(mode, &launcher.mode) < 0)
        return ef_call_reject(call, "--mode takes enforce, audit or strip");
    if (ef_mask_session_prepare(&masks, launcher.mode, &command))
        launcher.masks = &masks;

    json_auto_t *notes = ef_mask_session_describe(&masks);

    launcher.command = command.items;
    launcher.notes = notes;
    /* In a sealed fence such a socket is open only because the user has opened it. */
    if (launcher.mode != EF_MODE_AUDIT &&
        launcher.verbosity >=
            (ef_policy_seals(&image.policy) ? EF_VERBOSITY_FULL : EF_VERBOSITY_BRIEF))
        ef_escape_warning_print(&image);
    if (separate_hard_links(&launcher, &error) < 0 ||
        (launcher.mode != EF_MODE_AUDIT &&
         ef_secret_server_prepare(&server, &image, masks.speaks, &error) < 0) ||
        ef_launcher_start(&launcher, &error) < 0) {
        ef_say("%s", error.text);
        return EF_EXIT_NOT_STARTED;
    }
    ef_secret_server_serve(&server, &image, launcher.fence);
    ef_launcher_keep_only_stderr(&launcher);
    return conclude(&launcher, ef_launcher_wait(&launcher), ef_call_has(call, "fail-on-violation"));
}

static int run_run(const struct ef_call *call)
{
    EF_AUTO(ef_strings_clear) struct ef_strings usual = {0};

    ef_shims_leave_path();

    EF_FREE char *installed =
        is_agent(call->operands[0]) ? ef_shim_bypass_volta(call->operands[0]) : NULL;

    if (installed)
        call->operands[0] = installed;
    if (ef_call_has(call, "policy"))
        return run_under(call, ef_call_values(call, "policy"));
    const char *behind = ef_agent_behind_launcher(call->operands);
    EF_FREE char *own_policy = ef_policy_find_users(basename(call->operands[0]));

    if (behind && !own_policy) {
        EF_FREE char *launcher = ef_argument_show(call->operands[0]);

        ef_say("nothing was started: behind %s, %s would be one of the fence's tools, with neither "
               "its "
               "key nor its log-in. Install it, and type `envfence run %s`",
               launcher, behind, behind);
        return EF_EXIT_NOT_STARTED;
    }
    ef_policies_for_command(call->operands[0], &usual);
    return run_under(call, &usual);
}

const struct ef_command ef_command_run = {
    .name = "run",
    .usage = "[-p POLICY] [OPTION...] [--] CMD [ARG...]",
    .summary = "Run a command in a fence of its own",
    .description = "By default, what CMD starts gets stand-ins for the secrets in your variables "
                   "and files, and logs in through a broker. The kernel holds CMD and all that it "
                   "starts to the policy. Needs the daemon, and no privilege. "
                   "Setuid programs such as sudo gain none inside.\n\n"
                   "Without -p it takes your own policy of CMD's name, which 'envfence edit' "
                   "makes; or else that agent's sealed preset; or else 'agent' and 'sealed'.\n\n"
                   "Exits with CMD's status, or with 125 if nothing was started, 126 if CMD could "
                   "not be run, and 127 if it was not found.",
    .options =
        (const struct ef_option[]){
            {.name = "policy",
             .letter = 'p',
             .argument = "POLICY",
             .help = "the policy; several are merged, as by 'include'",
             .repeats = true,
             .completion = EF_COMPLETE_POLICY},
            {.name = "mode",
             .argument = "MODE",
             .help = "enforce, audit or strip, instead of the policy's mode",
             .completion = EF_COMPLETE_CHOICES,
             .choices = "enforce audit strip"},
            {.name = "allow", .argument = "RULE", .help = "add an 'allow' rule", .repeats = true},
            {.name = "grant",
             .argument = "WORDS",
             .help = "add a 'grant' line: NAME, PATH or 'NAME under PROGRAM'",
             .repeats = true},
            {.name = "lend",
             .argument = "WORDS",
             .help = "add a 'lend' line: 'NAME to PROGRAM' or 'PATH to PROGRAM'",
             .repeats = true},
            {.name = "hide",
             .argument = "PATH",
             .help = "add a 'hide' rule",
             .repeats = true,
             .completion = EF_COMPLETE_FILE},
            {.name = "mask",
             .argument = "PATH",
             .help = "add a 'mask' rule, for a file or a FOLDER/",
             .repeats = true,
             .completion = EF_COMPLETE_FILE},
            {.name = "show",
             .argument = "PATH",
             .help = "add a 'show' rule, for a file or a socket",
             .repeats = true,
             .completion = EF_COMPLETE_FILE},
            {.name = "fail-on-violation",
             .help = "exit with 1 if CMD succeeds despite a violation"},
            {.name = "allow-new-privs", .help = "let setuid programs work (root only)"},
            {.name = "quiet", .letter = 'q', .help = "list neither withheld names nor violations"},
            {.name = "verbose", .letter = 'v', .help = "list all of both"},
            {0},
        },
    .min_operands = 1,
    .max_operands = EF_OPERANDS_ANY,
    .completion = EF_COMPLETE_COMMAND,
    .wraps_program = true,
    .run = run_run,
};

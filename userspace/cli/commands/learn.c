#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/escape.h"
#include "cli/framework/command.h"
#include "cli/learn/learn.h"
#include "cli/learn/output.h"
#include "event/saved.h"
#include "host/query.h"
#include "launch/supervisor.h"
#include "policy/load/load.h"
#include "policy/match.h"
#include "policy/syntax/format.h"

#define OWN_POLICY_NAME "learn" /* what the events of the audited run call their policy */

struct learner {
    struct ef_image start;
    struct ef_observations observations;
    struct ef_proposal proposal;
    struct ef_output output;
};

static void clear_learner(struct learner *learner)
{
    ef_image_clear(&learner->start);
    ef_observations_clear(&learner->observations);
    ef_output_clear(&learner->output);
}

static void sum_up(const struct learner *learner)
{
    const struct ef_proposal *proposal = &learner->proposal;
    EF_FREE char *shown = ef_escape_text(learner->output.path);

    ef_say("wrote %s; review it. Names set inside: %zu, with a warning: %zu; inherited and left "
           "commented: %zu",
           shown, proposal->local, proposal->warnings, proposal->inherited);
}

/* Loads the file that was written, since a command can set more names than a policy can hold. */
static int check_written(const char *path)
{
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    EF_FREE char *policy = ef_format("%s%s", ef_policy_is_path(path) ? "" : "./", path);
    const struct ef_load load = {.policies = &(struct ef_strings){&policy, 1},
                                 .diagnostics = stderr};
    int result = ef_image_load(&load, &image);

    if (result < 0)
        ef_say("the proposal does not compile as it stands");
    return result;
}

static int propose(struct learner *learner, const char *subject)
{
    EF_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = ef_open_memstream(&text, &size);
    struct ef_error error;

    learner->proposal.subject = subject;
    ef_observations_close(&learner->observations);
    ef_proposal_write(&learner->proposal, &learner->observations, out);
    fclose(out);

    int result = ef_output_write(&learner->output, text, &error);

    if (result < 0) {
        ef_say("%s; here is the proposal instead", error.text);
        fputs(text, stderr);
        return result;
    }
    if (learner->output.path)
        sum_up(learner);
    for (size_t i = 0; i < learner->observations.gaps.count; i++)
        ef_say("the proposal is incomplete: %s", learner->observations.gaps.items[i]);
    return learner->output.path ? check_written(learner->output.path) : 0;
}

static int learn_from_file(struct learner *learner, const char *path)
{
    struct ef_observations *observations = &learner->observations;
    EF_FREE char *start = ef_escape_text(learner->start.policy.name);
    struct ef_error error;

    if (ef_saved_events_read(path, ef_observations_add, observations, &error) < 0)
        return ef_command_fail(&error, EF_EXIT_NOT_STARTED);
    for (void *at = json_object_iter(observations->policies); at;
         at = json_object_iter_next(observations->policies, at)) {
        const char *policy = json_object_iter_key(at);

        if (strcmp(policy, start) != 0)
            ef_observations_remark(
                &observations->gaps,
                "events of the policy %s lack the names that it lets through; give "
                "that policy as -p",
                policy);
    }
    return propose(learner, "saved events") < 0 ? EF_EXIT_NOT_STARTED : EF_EXIT_OK;
}

/* Lists the names of this process's environment that `run` would withhold. */
static void find_withheld(const struct ef_image *start, struct ef_strings *names)
{
    for (char **entry = environ; entry && *entry; entry++) {
        /* An enclosing fence keeps this value from us: see ef_environment_blank_refused. */
        if (ef_query_is_refused(*entry, ""))
            continue;

        enum ef_reason reason = ef_tables_match(start->tables, EF_START_OUTSIDER, *entry).reason;
        EF_FREE char *name = ef_copy(*entry, strcspn(*entry, "="));

        if (reason != EF_REASON_NONE && reason != EF_REASON_MALFORMED &&
            reason != EF_REASON_NOT_GRANTED &&
            !ef_policy_find(&start->policy, EF_KEYWORD_PIN, name))
            ef_strings_add(names, name);
    }
}

/*
 * Loads the policy with the inherited names allowed. They are known already, and would otherwise
 * fill every exec's event, leaving no room for the names that are set inside.
 */
static int load_audited(const struct learner *learner, const struct ef_strings *inherited,
                        struct ef_image *image)
{
    EF_AUTO(ef_strings_clear) struct ef_strings words = {0};

    for (size_t i = 0; i < inherited->count; i++) {
        EF_FREE char *word = NULL;

        if (ef_name_format(inherited->items[i], &word) == 0)
            ef_strings_add(&words, word);
    }

    int result = ef_learn_load(learner->proposal.policies, NULL, &words, image);

    if (result < 0)
        result = ef_learn_load(learner->proposal.policies, NULL, NULL, image);
    if (result == 0) {
        free(image->policy.name);
        image->policy.name = ef_strdup(OWN_POLICY_NAME);
    }
    return result;
}

static void note_inherited(struct ef_observations *observations, const struct ef_strings *names)
{
    for (size_t i = 0; i < names->count; i++)
        ef_observations_of_name(observations, names->items[i])->inherited = true;
}

static int launch(struct learner *learner, struct ef_launcher *launcher,
                  const struct ef_strings *inherited)
{
    EF_AUTO(ef_image_clear) struct ef_image audited = {0};
    struct ef_error error = {"the policy no longer compiles"};
    int result = load_audited(learner, inherited, &audited);

    note_inherited(&learner->observations, inherited);
    launcher->image = &audited;
    if (result == 0) {
        ef_say("learning in mode audit: nothing is protected while the command runs");
        result = ef_launcher_start(launcher, &error);
    }
    launcher->image = NULL;
    if (result < 0)
        ef_say("%s", error.text);
    return result;
}

static int conclude(struct learner *learner, const char *program, int status)
{
    struct ef_observations *observations = &learner->observations;
    EF_FREE char *name = ef_argument_show(basename(program));
    EF_FREE char *subject = ef_format("one run of %s", name);
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);

    if ((code == EF_EXIT_CANNOT_RUN || code == EF_EXIT_NOT_FOUND) && observations->events == 0) {
        ef_say("the command did not run, so no policy was written");
        return code;
    }
    if (code != 0)
        ef_observations_remark(&observations->notes,
                               "the command ended with status %d, and may have stopped early",
                               code);
    return propose(learner, subject) < 0 ? EF_EXIT_NOT_STARTED : ef_supervisor_imitate(status);
}

static int learn_from_command(struct learner *learner, char **command, bool withholds)
{
    EF_AUTO(ef_strings_clear) struct ef_strings inherited = {0};
    struct ef_launcher launcher = {
        .mode = EF_MODE_AUDIT, .command = command, .verbosity = EF_VERBOSITY_QUIET};

    find_withheld(&learner->start, &inherited);
    for (size_t i = 0; withholds && i < inherited.count; i++)
        unsetenv(inherited.items[i]);
    if (launch(learner, &launcher, withholds ? &(struct ef_strings){0} : &inherited) < 0)
        return EF_EXIT_NOT_STARTED;
    ef_launcher_keep_only_stderr(&launcher);
    if (launcher.fence == 0)
        return ef_supervisor_imitate(ef_launcher_wait(&launcher));

    int status = ef_observations_follow(&learner->observations, &launcher);

    /* This comes after the run, so that a withheld name in an event counts as set inside. */
    note_inherited(&learner->observations, &inherited);
    return conclude(learner, command[0], status);
}

static int check_call(const struct ef_call *call)
{
    const char *output = ef_call_value(call, "output");

    if (ef_call_has(call, "from")) {
        if (call->operand_count > 0 || ef_call_has(call, "withhold"))
            return ef_call_reject(call,
                                  "--from runs nothing, so it takes no command or --withhold");
    } else if (call->operand_count == 0) {
        return ef_call_reject(call, "give a command after --, or saved events with --from FILE");
    } else if (!output || strcmp(output, "-") == 0) {
        return ef_call_reject(call, "standard output is the command's; name a file with -o FILE");
    }
    return 0;
}

static int run_learn(const struct ef_call *call)
{
    const struct ef_strings base = {(char *[]){"base", NULL}, 1};
    const char *output = ef_call_value(call, "output");
    bool extends = ef_call_has(call, "policy");
    const struct ef_load load = {.policies = extends ? ef_call_values(call, "policy") : &base,
                                 .diagnostics = stderr};
    EF_AUTO(clear_learner)
    struct learner learner = {
        .output = {.path = output && strcmp(output, "-") != 0 ? output : NULL,
                   .force = ef_call_has(call, "force")},
        .proposal = {.policies = load.policies,
                     .includes = &learner.output.includes,
                     .start = &learner.start,
                     .extends = extends},
    };
    struct ef_error error;

    if (!ef_call_has(call, "from"))
        ef_supervisor_survive_broken_pipes();
    if (check_call(call) != 0 || ef_image_load(&load, &learner.start) < 0)
        return EF_EXIT_NOT_STARTED;
    if (ef_output_prepare(&learner.output, load.policies, &error) < 0)
        return ef_command_fail(&error, EF_EXIT_NOT_STARTED);
    if (ef_call_has(call, "from"))
        return learn_from_file(&learner, ef_call_value(call, "from"));
    return learn_from_command(&learner, call->operands, ef_call_has(call, "withhold"));
}

const struct ef_command ef_command_learn = {
    .name = "learn",
    .usage = "[-p POLICY] -o FILE [OPTION...] {-- CMD [ARG...] | --from FILE}",
    .summary = "Run a command under audit, and propose a policy",
    .description = "Nothing is protected while CMD runs, so learn only from what you trust. Names "
                   "that are set inside become 'local' lines. Inherited ones are left commented, "
                   "for you to decide.\n\n"
                   "Exits with CMD's status, or with 125 if learn itself failed, 126 if CMD could "
                   "not be run, and 127 if it was not found.",
    .options =
        (const struct ef_option[]){
            {.name = "output",
             .letter = 'o',
             .argument = "FILE",
             .help = "write the policy here; --from defaults to standard output",
             .completion = EF_COMPLETE_FILE},
            {.name = "policy",
             .letter = 'p',
             .argument = "POLICY",
             .help = "propose only additions to this policy, instead of to 'base'",
             .repeats = true,
             .completion = EF_COMPLETE_POLICY},
            {.name = "from",
             .argument = "FILE",
             .help = "learn from what 'events --json' saved; - is standard input",
             .completion = EF_COMPLETE_FILE},
            {.name = "withhold", .help = "start CMD without the names that 'run' would withhold"},
            {.name = "force", .help = "replace the output file if it exists"},
            {0},
        },
    .max_operands = EF_OPERANDS_ANY,
    .completion = EF_COMPLETE_COMMAND,
    .wraps_program = true,
    .run = run_learn,
};

#include <stdlib.h>
#include <unistd.h>

#include "allowed/advice.h"
#include "allowed/sessions.h"
#include "allowed/wish.h"
#include "base/escape.h"
#include "cli/allow/changes.h"
#include "cli/allow/refusals.h"
#include "cli/framework/command.h"
#include "host/query.h"

static int choose(const struct ef_allow *allow, struct ef_error *error)
{
    EF_AUTO(ef_refusals_clear) struct ef_refusals refusals = {0};
    char answer[16] = "";
    char *end = NULL;

    if (ef_refusals_read(&allow->project, &refusals, error) < 0)
        return -EIO;
    if (refusals.count == 0) {
        puts("Nothing that can be allowed was refused in this project. `envfence why` tells more.");
        return 0;
    }
    puts("Refused in this project, the latest first:");
    for (size_t i = 1; i <= refusals.count; i++) {
        const struct ef_refusal *refusal = &refusals.items[refusals.count - i];
        EF_FREE char *words = ef_advice_quote(refusal->words.items);
        EF_FREE char *shown = ef_escape_text(words);

        printf("%3zu  %-40s  %s\n", i, shown, refusal->what);
    }
    if (!isatty(STDIN_FILENO)) {
        puts("To open one, type `envfence allow` and its words.");
        return 0;
    }
    fflush(stdout);
    fputs("Which one? [number, or Enter for none] ", stderr);
    if (!fgets(answer, sizeof(answer), stdin) || *answer == '\n')
        return 0;

    size_t number = strtoul(answer, &end, 10);

    if (number == 0 || number > refusals.count || *end != '\n')
        return ef_fail(error, -EINVAL, "that is none of the numbers, so nothing was changed");
    return ef_allow_add(allow, refusals.items[refusals.count - number].words.items, error);
}

static int add(const struct ef_allow *allow, char *const *words, struct ef_error *error)
{
    EF_AUTO(ef_refusals_clear) struct ef_refusals refusals = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings for_host = {0};

    if (!words[1] && ef_wish_is_host(*words) &&
        ef_refusals_read(&allow->project, &refusals, &(struct ef_error){0}) == 0)
        ef_refusals_find_host(&refusals, *words, &for_host);
    return ef_allow_add(allow, for_host.count > 0 ? for_host.items : words, error);
}

static int check_call(const struct ef_call *call)
{
    bool lists = ef_call_has(call, "list");
    bool has_extent = ef_call_has(call, "once") || ef_call_has(call, "always");

    if (ef_call_has(call, "once") && ef_call_has(call, "always"))
        return ef_call_reject(call, "--once and --always contradict each other");
    if (lists && (call->operand_count > 0 || has_extent || ef_call_has(call, "revoke")))
        return ef_call_reject(call, "--list takes nothing else");
    if (ef_call_has(call, "revoke") && has_extent)
        return ef_call_reject(call, "--revoke takes it back for however long it was allowed");
    if (call->operand_count == 0 && (ef_call_has(call, "revoke") || ef_call_has(call, "yes")))
        return ef_call_reject(call, "name the thing");
    return EF_EXIT_OK;
}

static int run_allow(const struct ef_call *call)
{
    EF_AUTO(ef_allow_clear)
    struct ef_allow allow = {
        .project = ef_project_identify(),
        .extent = ef_call_has(call, "once")     ? EF_EXTENT_ONCE
                  : ef_call_has(call, "always") ? EF_EXTENT_ALWAYS
                                                : EF_EXTENT_PROJECT,
        .asks = !ef_call_has(call, "yes"),
    };
    struct ef_error error;
    int result = check_call(call);

    if (result != EF_EXIT_OK)
        return result;
    /* This only spares a tool the attempt. It is the kernel that keeps it from the stored lines. */
    if (ef_query_is_fenced()) {
        ef_say("only the user can allow something. Ask them to run this command in a terminal "
               "outside the fence, in this folder");
        return EF_EXIT_FAILED;
    }
    if (!allow.project.id) {
        ef_say("the working folder has gone; change to the project's");
        return EF_EXIT_FAILED;
    }
    allow.sessions = ef_sessions_update();
    if (ef_call_has(call, "list"))
        ef_allow_list(&allow);
    else if (ef_call_has(call, "revoke"))
        result = ef_allow_revoke(&allow, call->operands, &error);
    else
        result =
            call->operand_count > 0 ? add(&allow, call->operands, &error) : choose(&allow, &error);
    fflush(stdout);
    return result < 0 ? ef_command_fail(&error, EF_EXIT_FAILED) : EF_EXIT_OK;
}

const struct ef_command ef_command_allow = {
    .name = "allow",
    .usage = "[--once | --always] [--yes] [--list | --revoke] [THING]",
    .summary = "Let this project's tools do something that the fence refuses",
    .description =
        "Alone, it lists what was refused in this project, and asks which to open. It shows the "
        "narrowest policy lines and what they give away, and asks before it stores them in your "
        "own "
        "policy folder. A running session has them at once, unless they are about variables. Run "
        "it "
        "in a terminal outside the fence, in the project's folder.\n\n"
        "THING is docker, postgres, mysql, redis, aws, kubectl, gcloud or publish; 'ssh HOST'; "
        "'server NAME' for an MCP server; 'keyring PROGRAM'; key-helper; the path of a file or a "
        "socket; 'NAME HOST' to send a secret there; or a NAME alone, to give tools its real "
        "value.",
    .options =
        (const struct ef_option[]){
            {.name = "once", .help = "only for the sessions that are running in this project"},
            {.name = "always", .help = "for every project"},
            {.name = "yes", .letter = 'y', .help = "do not ask"},
            {.name = "list", .help = "list what has been allowed here"},
            {.name = "revoke", .help = "take THING back"},
            {0},
        },
    .max_operands = 3,
    .completion = EF_COMPLETE_FILE,
    .run = run_allow,
};

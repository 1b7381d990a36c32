#include <string.h>
#include <unistd.h>

#include "advice/agents.h"
#include "cli/framework/command.h"
#include "cli/scan/report.h"
#include "policy/load/source.h"
#include "policy/resolve/lend_clients.h"

/* `codex` names an agent and a preset. Alone it means the agent, as it does for `run`. */
static bool names_command(const struct ef_call *call)
{
    EF_AUTO(ef_strings_clear) struct ef_strings programs = {0};
    const char *word = call->operands[0];
    const char *extension = strrchr(word, '.');

    if (extension && (strcmp(extension, ".policy") == 0 || strcmp(extension, ".efc") == 0))
        return false;
    if (strchr(word, '/'))
        return access(word, X_OK) == 0;
    if (ef_agent_find(word) && call->operand_count == 1)
        return true;

    EF_FREE char *own = ef_policy_find_users(word);

    if (own || ef_preset_find(word) || ef_policy_is_installed(&(struct ef_load){0}, word))
        return false;
    ef_command_look_up(word, EF_SUBJECT_CALLER, &programs);
    return programs.count > 0 || ef_agent_find(word);
}

static void choose_policies(const struct ef_call *call, struct ef_strings *policies)
{
    const struct ef_strings *options = ef_call_values(call, "policy");
    bool has_command = call->operand_count == 0 || names_command(call);

    for (size_t i = 0; i < options->count; i++)
        ef_strings_add(policies, options->items[i]);
    for (size_t i = 0; !has_command && i < call->operand_count; i++)
        ef_strings_add(policies, call->operands[i]);
    if (policies->count == 0 && call->operand_count > 0)
        ef_policies_for_command(call->operands[0], policies);
    else if (policies->count == 0)
        ef_presets_for_command("", policies);
}

static int run_scan(const struct ef_call *call)
{
    EF_AUTO(ef_strings_clear) struct ef_strings policies = {0};
    EF_AUTO(ef_image_clear) struct ef_image judged = {0};
    const struct ef_load load = {
        .policies = &policies,
        .masks = ef_call_values(call, "mask"),
        .allows = ef_call_values(call, "allow"),
        .grants = ef_call_values(call, "grant"),
        .shows = ef_call_values(call, "show"),
        .hides = ef_call_values(call, "hide"),
        .lends = ef_call_values(call, "lend"),
        .mode = ef_call_value(call, "mode"),
    };

    choose_policies(call, &policies);

    json_auto_t *report = ef_scan(load, false, &judged);

    if (!report)
        return EF_EXIT_USAGE;
    if (ef_call_has(call, "json")) {
        json_dumpf(report, stdout, JSON_COMPACT);
        putchar('\n');
    } else {
        ef_scan_print(report);
    }
    return EF_EXIT_OK;
}

const struct ef_command ef_command_scan = {
    .name = "scan",
    .usage = "[-p POLICY] [OPTION...] [CMD | POLICY...]",
    .summary = "List your secrets, and which of them a tool could reach",
    .description =
        "Searches the environment, the known stores, your start-up files, dotfiles and settings, "
        "the agents' transcripts, and the project. Prints each secret's name and place and never "
        "its value, "
        "what a tool would get, what git has committed, and where it did not look. Needs no "
        "daemon.\n\n"
        "The policy is the one that 'envfence run CMD' would take. With neither CMD nor POLICY, "
        "that is "
        "'agent' and 'sealed'. An agent's name alone, such as codex, is a CMD; -p codex is the "
        "preset.",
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
             .help = "as for 'run'",
             .completion = EF_COMPLETE_CHOICES,
             .choices = "enforce audit strip"},
            {.name = "allow", .argument = "RULE", .help = "as for 'run'", .repeats = true},
            {.name = "grant", .argument = "WORDS", .help = "as for 'run'", .repeats = true},
            {.name = "lend", .argument = "WORDS", .help = "as for 'run'", .repeats = true},
            {.name = "hide",
             .argument = "PATH",
             .help = "as for 'run'",
             .repeats = true,
             .completion = EF_COMPLETE_FILE},
            {.name = "mask",
             .argument = "PATH",
             .help = "as for 'run'",
             .repeats = true,
             .completion = EF_COMPLETE_FILE},
            {.name = "show",
             .argument = "PATH",
             .help = "as for 'run'",
             .repeats = true,
             .completion = EF_COMPLETE_FILE},
            {.name = "json", .help = "print one JSON object"},
            {0},
        },
    .max_operands = EF_OPERANDS_ANY,
    .completion = EF_COMPLETE_POLICY,
    .run = run_scan,
};

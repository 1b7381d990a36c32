/* Lets in the caller's variables that no line lists, and that are plainly settings. */
#include <stdlib.h>
#include <unistd.h>

#include "agent/setup.h"
#include "automaton/pattern.h"
#include "base/trust.h"
#include "host/own_files.h"
#include "mount_helper/protocol.h"
#include "policy/names.h"
#include "secrets/names.h"
#include "secrets/plain_settings.h"

#define SETTINGS_MAX 500
#define NAME_SIZE_MAX 200
#define NO_REGISTRY "https://withheld-by.envfence.invalid/"

static bool are_harmless_node_options(const char *value)
{
    static const char *const harmless[] = {"",
                                           "--max?old?space?size=*",
                                           "--max?semi?space?size=*",
                                           "--no-*",
                                           "--trace-*",
                                           "--enable-source-maps",
                                           "--openssl-legacy-provider",
                                           "--use-*-ca",
                                           "--dns-result-order=*",
                                           "--experimental-vm-modules",
                                           "--disable-warning=*",
                                           NULL};
    EF_FREE char *copy = ef_strdup(value);

    for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
        if (!ef_any_pattern_matches(harmless, word))
            return false;
    }
    return true;
}

static bool are_roots_paths(const char *value)
{
    EF_FREE char *copy = ef_strdup(value);

    for (char *rest = copy, *path; (path = strsep(&rest, ":"));) {
        if (*path != '/' || ef_path_check_trusted(path, &(struct ef_error){0}) < 0)
            return false;
    }
    return true;
}

/* A tool could write the code that such a variable has a holder load, and so get its secrets. */
static bool endangers_holders(const struct ef_setup *setup, const char *name, const char *value)
{
    static const char *const of_every_agent[] = {
        "LD_*", "NODE_*", "BUN_*", "BASH*", "ENV", "OPENSSL_*", "GCONV_PATH", "LOCPATH", NULL};

    if (setup->policy->grants.count == 0 || !ef_name_loads_code(name) ||
        strncmp(name, "GIT_", strlen("GIT_")) == 0 || are_roots_paths(value))
        return false;
    if (strcmp(name, "NODE_OPTIONS") == 0)
        return !are_harmless_node_options(value);
    return ef_any_pattern_matches(of_every_agent, name) || setup->has_holding_servers ||
           (setup->kind && setup->kind->is_python);
}

static bool has_stand_in(const struct ef_setup *setup, const char *name)
{
    for (size_t i = 0; i < setup->search->variable_count; i++) {
        if (strcmp(setup->search->variables[i].name, name) == 0)
            return true;
    }
    return false;
}

static void add_variable(struct ef_setup *setup, const char *entry, const char *name)
{
    const char *value = entry + strlen(name) + 1;
    EF_FREE char *pattern = ef_pattern_quote(name);

    if (!ef_setup_lets_in(setup, entry)) {
        /* Its path may hold a token. An install then has to fail, and not go somewhere else. */
        if (ef_name_chooses_registry(name) && !has_stand_in(setup, name))
            ef_setup_set(setup, name, NO_REGISTRY);
    } else if (!endangers_holders(setup, name, value)) {
        ef_policy_add_found(setup->found, EF_KEYWORD_ALLOW, pattern, NULL);
    } else if (setup->kind) {
        ef_strings_add_once(&setup->for_tools, name);
    }
}

/* Claude Code has any shell run the script. Under other agents, zsh needs a .zshenv that does. */
static void lead_shells_to_script(struct ef_setup *setup)
{
    const char *variable = ef_setup_script_variable(setup);
    EF_FREE char *folder = ef_own_file_find("context");

    ef_policy_add_found(setup->found, EF_KEYWORD_ALLOW, variable, EF_COPIES_FOLDER "/*");
    if (folder && strcmp(variable, "BASH_ENV") == 0 &&
        !ef_policy_assigns(setup->policy, "ZDOTDIR")) {
        EF_FREE char *pattern = ef_pattern_quote(folder);

        ef_policy_add_found(setup->found, EF_KEYWORD_ALLOW, "ZDOTDIR", pattern);
        setup->zsh_folder = EF_TAKE(folder);
    }
}

void ef_setup_add_variables(struct ef_setup *setup)
{
    size_t count = 0;

    for (char **entry = environ; entry && *entry && count < SETTINGS_MAX; entry++) {
        EF_FREE char *name = ef_copy(*entry, strcspn(*entry, "="));

        if (strlen(name) <= NAME_SIZE_MAX && !ef_policy_find_grant(setup->found, name) &&
            ef_compiler_match(&setup->compiler, EF_START_OUTSIDER, *entry).reason ==
                EF_REASON_NOT_ALLOWED) {
            size_t before = setup->found->rule_count;

            add_variable(setup, *entry, name);
            count += setup->found->rule_count - before;
        }
    }
    if (setup->for_tools.count + setup->stand_ins_for_tools.count > 0)
        lead_shells_to_script(setup);
}

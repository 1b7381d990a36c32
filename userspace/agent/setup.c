#include "agent/setup.h"

#include "automaton/pattern.h"
#include "secrets/plain_settings.h"

bool ef_setup_lets_in(struct ef_setup *setup, const char *entry)
{
    enum ef_reason reason = ef_compiler_match(&setup->compiler, EF_START_OUTSIDER, entry).reason;
    EF_FREE char *name = ef_copy(entry, strcspn(entry, "="));

    if (reason != EF_REASON_NOT_ALLOWED)
        return reason == EF_REASON_NONE;
    for (size_t i = 0; i < setup->search->variable_count; i++) {
        if (strcmp(setup->search->variables[i].name, name) == 0)
            return false;
    }
    /* The policy may have no `suspect` lines of its own. */
    return ef_definition_judge_name(&setup->search->finder.definition, name, strlen(name)) !=
               EF_NAME_SUSPECT &&
           ef_variable_is_setting(name, entry + strlen(name) + 1);
}

bool ef_setup_is_approved(const struct ef_setup *setup, const char *digest)
{
    for (size_t i = 0; i < setup->policy->rule_count; i++) {
        const char *approved = setup->policy->rules[i].approval.digest;

        if (approved && strcmp(approved, digest) == 0)
            return true;
    }
    return false;
}

/* Behind a launcher, the real agent is the program of its name that the policy grants a path to. */
void ef_setup_grant(struct ef_setup *setup, const char *subject, const char *command_line)
{
    const struct ef_policy *policy = setup->policy;

    ef_policy_add_found(setup->found, EF_KEYWORD_GRANT, subject, NULL);
    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        bool gets_path = rule->keyword == EF_KEYWORD_GRANT_TO && rule->path.pattern;
        const char *name = gets_path ? basename(rule->program.pattern) : "";

        if (strcmp(name + (*name == '*'), setup->kind->command) == 0)
            ef_policy_add_found(setup->found, EF_KEYWORD_GRANT_TO, subject, rule->program.pattern);
    }
    if (command_line)
        ef_policy_add_found(setup->found, EF_KEYWORD_GRANT_UNDER, subject, command_line);
}

void ef_setup_set(struct ef_setup *setup, const char *name, const char *value)
{
    EF_FREE char *entry = ef_format("%s=%s", name, value);
    EF_FREE char *name_pattern = ef_pattern_quote(name);
    EF_FREE char *value_pattern = ef_pattern_quote(value);

    if (ef_policy_assigns(setup->policy, name))
        return;
    ef_strings_add(&setup->entries, entry);
    ef_policy_add_found(setup->found, EF_KEYWORD_ALLOW, name_pattern, value_pattern);
}

const char *ef_setup_script_variable(const struct ef_setup *setup)
{
    return strcmp(setup->kind->command, "claude") == 0 ? "CLAUDE_ENV_FILE" : "BASH_ENV";
}

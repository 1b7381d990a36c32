#include "advice/agents.h"

#include <string.h>

#include "policy/load/source.h"

const struct ef_agent ef_agents[] = {
    {"claude", "claude-code-sealed"},
    {"codex", "codex-sealed"},
    {"gemini", "gemini-cli-sealed"},
    {"opencode", "opencode-sealed"},
    {"copilot", "copilot-cli-sealed"},
    {"aider", "aider-sealed"},
    {0},
};

const struct ef_agent *ef_agent_find(const char *command)
{
    for (const struct ef_agent *agent = ef_agents; agent->command; agent++) {
        if (strcmp(agent->command, basename(command)) == 0)
            return agent;
    }
    return NULL;
}

void ef_presets_for_command(const char *command, struct ef_strings *policies)
{
    const struct ef_agent *agent = ef_agent_find(command);

    ef_strings_add(policies, agent ? agent->sealed_preset : "agent");
    if (!agent)
        ef_strings_add(policies, "sealed");
}

void ef_policies_for_command(const char *command, struct ef_strings *policies)
{
    EF_FREE char *own = ef_policy_find_users(basename(command));

    if (own)
        ef_strings_add(policies, own);
    else
        ef_presets_for_command(command, policies);
}

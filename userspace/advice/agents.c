#include "advice/agents.h"

#include <string.h>
#include <unistd.h>

#include "policy/load/source.h"

#define NO_DAEMON "--no-daemon"

const struct ef_agent ef_agents[] = {
    {"claude", "claude-code-sealed"},
    {"codex", "codex-sealed"},
    {"gemini", "gemini-cli-sealed"},
    {"opencode", "opencode-sealed"},
    {"copilot", "copilot-cli-sealed"},
    {"aider", "aider-sealed"},
    {"cursor-agent", "cursor-cli-sealed"},
    {"amp", "amp-sealed"},
    {"goose", "goose-sealed"},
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

/*
 * Codex exits with an error if it gets the option twice, or together with a request for a server.
 * Those requests start no local session, and `run` warns of a daemon that they could reach.
 */
static bool accepts_no_daemon(char *const *arguments)
{
    if (*arguments &&
        (strcmp(*arguments, "queue") == 0 || strcmp(*arguments, "remote-control") == 0))
        return false;
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++) {
        if (strcmp(*arguments, NO_DAEMON) == 0 || strcmp(*arguments, "--remote") == 0 ||
            strncmp(*arguments, "--remote=", strlen("--remote=")) == 0)
            return false;
    }
    return true;
}

struct ef_strings ef_codex_keep_from_daemon(char *const *command)
{
    struct ef_strings words = {0};

    ef_strings_add(&words, *command);
    if (strcmp(basename(*command), "codex") == 0 && isatty(STDOUT_FILENO) &&
        accepts_no_daemon(command + 1))
        ef_strings_add(&words, NO_DAEMON);
    while (*++command)
        ef_strings_add(&words, *command);
    return words;
}

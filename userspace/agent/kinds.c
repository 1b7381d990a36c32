#include "agent/kinds.h"

#include <stdlib.h>

#include "automaton/pattern.h"
#include "base/file.h"
#include "policy/resolve/programs.h"

const struct ef_agent_kind ef_agent_kinds[] = {
    {.command = "claude",
     .variable = "CLAUDE_CONFIG_DIR",
     .folder = ".",
     .users_files = {".claude.json"},
     .projects_files = {".mcp.json"},
     .projects_folder = ".claude/agents",
     .projects_settings = {"/.mcp.json", "/.claude/settings.json", "/.claude/settings.local.json",
                           "/.claude/hooks"},
     .lists_projects = true,
     .servers_key = "mcpServers"},
    {.command = "codex",
     .variable = "CODEX_HOME",
     .folder = ".codex",
     .users_files = {"config.toml"},
     .projects_files = {".codex/config.toml"},
     .projects_settings = {"/.codex/config.toml", "/.codex/hooks.json"},
     .lists_projects = true,
     .servers_key = "mcp_servers",
     .expands_nothing = true},
    {.command = "gemini",
     .variable = "GEMINI_CLI_HOME",
     .folder = ".",
     .users_files = {".gemini/settings.json"},
     .projects_files = {".gemini/settings.json"},
     .projects_folder = ".gemini/agents",
     .projects_settings = {"/.gemini/settings.json", "/.gemini/.env"},
     .servers_key = "mcpServers",
     .expands_bare_names = true},
    {.command = "opencode",
     .variable = "XDG_CONFIG_HOME",
     .folder = ".config",
     .users_files = {"opencode/opencode.json", "opencode/opencode.jsonc", "opencode/config.json"},
     .projects_files = {"opencode.json", "opencode.jsonc", ".opencode/opencode.json"},
     .projects_settings = {"/opencode.json*", "/.opencode/opencode.json*", "/.opencode/plugin*",
                           "/.opencode/tool*"},
     .servers_key = "mcp"},
    {.command = "copilot",
     .variable = "COPILOT_HOME",
     .folder = ".copilot",
     .users_files = {"mcp-config.json"},
     .projects_files = {".mcp.json", ".github/mcp.json"},
     .projects_folder = ".github/agents",
     .projects_settings = {"/.mcp.json", "/.github/hooks", "/.github/mcp.json",
                           "/.github/copilot/settings*"},
     .servers_key = "mcpServers",
     .expands_bare_names = true},
    {.command = "cursor-agent",
     .folder = ".cursor",
     .users_files = {"mcp.json"},
     .projects_files = {".cursor/mcp.json"},
     .projects_settings = {"/.cursor/*.json", "/.cursor/hooks"},
     .servers_key = "mcpServers"},
    {.command = "amp",
     .variable = "XDG_CONFIG_HOME",
     .folder = ".config",
     .users_files = {"amp/settings.json", "amp/settings.jsonc"},
     .projects_files = {".amp/settings.json", ".amp/settings.jsonc"},
     .projects_settings = {"/.amp/settings.json*", "/.amp/plugins"},
     .servers_key = "amp.mcpServers"},
    {.command = "goose", .projects_settings = {"/.agents/plugins"}},
    {.command = "aider", .projects_settings = {"/.aider.conf.yml"}, .is_python = true},
    {0},
};

const struct ef_agent_kind *ef_agent_kind_of(const char *command)
{
    for (const struct ef_agent_kind *kind = ef_agent_kinds; kind->command; kind++) {
        if (strcmp(kind->command, basename(command)) == 0)
            return kind;
    }
    return NULL;
}

char *ef_agent_users_file(const struct ef_agent_kind *kind, const char *name)
{
    const char *moved = kind->variable ? getenv(kind->variable) : NULL;
    EF_FREE char *relative =
        strcmp(kind->folder, ".") == 0 ? ef_strdup(name) : ef_format("%s/%s", kind->folder, name);

    return moved && *moved ? ef_format("%s/%s", moved, name) : ef_path_at_home(relative);
}

const char *ef_agent_behind_launcher(char *const *command)
{
    static const char *const packages[][2] = {{"@anthropic-ai/claude-code*", "claude"},
                                              {"@openai/codex*", "codex"},
                                              {"@google/gemini-cli*", "gemini"},
                                              {"opencode-ai*", "opencode"},
                                              {"@github/copilot*", "copilot"},
                                              {"aider-chat*", "aider"},
                                              {"@ampcode/cli*", "amp"}};

    for (char *const *word = command + 1; ef_program_runs_anything(*command) && *word; word++) {
        for (size_t i = 0; i < EF_COUNT(packages); i++) {
            if (ef_pattern_matches(packages[i][0], *word) || strcmp(packages[i][1], *word) == 0)
                return packages[i][1];
        }
        /* `pnpm dlx` and `npm exec` have one more word before the package. */
        if (**word != '-' && strcmp(*word, "dlx") != 0 && strcmp(*word, "exec") != 0)
            break;
    }
    return NULL;
}

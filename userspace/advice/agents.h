/* The agents that have presets, and the policy that `run` takes when it is given none. */
#pragma once

#include "base/strings.h"

struct ef_agent {
    const char *command;
    const char *sealed_preset;
};

/* Ends with a zeroed one. */
extern const struct ef_agent ef_agents[];

/* Returns NULL unless the command, a name or a path, is one of them. */
const struct ef_agent *ef_agent_find(const char *command);

/* Appends the presets for a command: its agent's sealed one, or else `agent` and `sealed`. */
void ef_presets_for_command(const char *command, struct ef_strings *policies);

/* The same, unless the user's folder has a policy of the command's name. */
void ef_policies_for_command(const char *command, struct ef_strings *policies);

/*
 * Returns a copy of a command, with --no-daemon added if it is interactive Codex. Otherwise Codex
 * would have its tools started by a daemon that all its sessions share, which may be outside the
 * fence.
 */
struct ef_strings ef_codex_keep_from_daemon(char *const *command);

/*
 * An agent's npm launcher starts a binary that package managers put anywhere, so its preset names
 * that binary by a PROGRAM that starts with a star. A tool could make a file that matches, and have
 * the agent start it, as through a link named `git` on PATH.
 */
#pragma once

#include "policy/resolve/clauses.h"

/*
 * Replaces each such PROGRAM of the presets, in the user's lines too, by what it matches among the
 * code that the fence protects. The paths of `clauses` have to be resolved already. `command` is
 * NULL if it is no agent, and so is not protected itself.
 */
void ef_resolve_agent_binary(struct ef_clauses *clauses, const char *command);

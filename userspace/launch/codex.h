#pragma once

#include "base/strings.h"

/*
 * Returns a copy of a command. Interactive Codex hands its tools to a daemon that all its sessions
 * share, and which may stand outside the fence. So Codex's copy has --no-daemon.
 */
struct ef_strings ef_codex_keep_from_daemon(char *const *command);

/*
 * Tells an agent's model of the fence, in context.md's words, and overrides a few of the agent's
 * settings. Both go by options and variables, so no file of the user's changes.
 */
#pragma once

#include "agent/setup.h"

void ef_context_set_variables(struct ef_setup *setup);

/* Adds options to the command. `secret_files` are those that the agent's own reader is to refuse.
 */
void ef_context_add_options(const struct ef_setup *setup, const struct ef_strings *secret_files,
                            struct ef_strings *command);

/*
 * The commands that the user's own settings name for fetching the agent's key, as `pass show x`
 * does. They need what the fence is denied, so `run` runs them outside it, and the agent is told to
 * read a FIFO in their place.
 */
#pragma once

#include "agent/setup.h"

#define EF_KEY_HELPER_NAME "key-helper" /* in an `approve` line */
#define EF_KEY_HELPER_SCRIPT "/bin/cat '%s'"

/* Returns those of the user's settings: by a setting's name, the words of its command. */
json_t *ef_key_helpers_read(const struct ef_agent_kind *kind);
char *ef_key_helpers_digest(const json_t *helpers);

/* Adds their rules, and fills in `setup->helpers`. */
void ef_key_helpers_prepare(struct ef_setup *setup);
void ef_key_helpers_serve(const struct ef_setup *setup);

/* When the run ends. It also removes the run's folder. */
void ef_key_helpers_finish(const struct ef_setup *setup);

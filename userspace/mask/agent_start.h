/* The parts of agent/setup.h that need the compiled rules, the stand-ins or the copies. */
#pragma once

#include "agent/setup.h"
#include "mask/masks.h"

/* For a known agent, after the load: adds to its command, and to this process's PATH. */
void ef_agent_start_prepare(const struct ef_setup *setup, const struct ef_masks *masks,
                            struct ef_strings *command);

/* Returns the entries to set for any command. `stand_ins` are the caller's secret ones, replaced.
 */
json_t *ef_agent_start_entries(const struct ef_setup *setup, struct ef_masks *masks,
                               const struct ef_strings *stand_ins, pid_t command);

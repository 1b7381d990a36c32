/*
 * Finds where a container's paths lead. The hook does this, since the daemon opens no path that a
 * container chose. The runtime has made the mounts by then, and has not yet changed the root.
 */
#pragma once

#include "policy/load/container.h"

/*
 * Adds two members to `container->json`, for the daemon's ef_container_read. "mounts" lists the
 * root and each mount that `config` asks for. "real_paths" says where each granted path leads.
 * `state` is what the runtime gave the hook. It fails only for a granted path.
 */
int ef_file_view_describe(const json_t *state, const json_t *config,
                          const struct ef_container *container, struct ef_error *error);

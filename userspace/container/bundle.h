/* The config.json of an OCI bundle. No message quotes it, since it holds an environment. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* Every number in `*config` is a real. */
int ef_bundle_read(const char *folder, json_t **config, struct ef_error *error);

/* Makes `command`, which starts with a path, the last createRuntime hook, unless it is one. */
int ef_bundle_add_hook(const char *folder, char *const *command, struct ef_error *error);

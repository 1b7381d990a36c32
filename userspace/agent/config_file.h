/* An agent's settings, as people save them. */
#pragma once

#include <jansson.h>

/* TOML if the name ends so, and else JSON, which may have comments and trailing commas. */
json_t *ef_config_parse(const char *name, const void *bytes, size_t size);

/* Returns NULL unless it is a regular file of that form. */
json_t *ef_config_read(const char *path);

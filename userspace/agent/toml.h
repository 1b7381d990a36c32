/* Enough of TOML to read an agent's settings. Debian 12 has no library for it. */
#pragma once

#include <jansson.h>

/* Numbers and dates become strings. Returns NULL if the text is not TOML. */
json_t *ef_toml_read(const char *text);

/* From the words of `envfence allow` to the narrowest policy lines that do what they ask. */
#pragma once

#include "allowed/lines.h"

/* `words` ends with NULL. The error says what to type instead. */
int ef_wish_make(char *const *words, struct ef_wish *wish, struct ef_error *error);

/* Whether a word is a host's name, and no file here. */
bool ef_wish_is_host(const char *word);

/* Whether no `allow` may open this path, which is real: it is envfence's own, or an agent's log-in.
 */
bool ef_wish_is_out_of_bounds(const char *path);

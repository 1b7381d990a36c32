/* The CAs that the user trusts. Most clients' variables replace these, so tools get them all again.
 */
#pragma once

#include "base/strings.h"

/* Appends the real paths of the files that variables and clients' settings name. */
void ef_roots_list(struct ef_strings *paths);

/* Returns those files and `ours`, after the system's CAs if `with_system`. */
char *ef_roots_join(const struct ef_strings *paths, const char *ours, bool with_system);

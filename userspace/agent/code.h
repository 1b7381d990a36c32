/* The code that a command in an agent's settings runs, and how to keep tools from changing it. */
#pragma once

#include "base/set.h"

#define EF_SERVERS_FOLDER ".cache/envfence/servers" /* below the home */

struct ef_code {
    struct ef_set protected; /* PATHs for `protect ... from tools` */
    char *cache;             /* the name of its folder if npx or uvx fetches it, or else NULL */
    bool uses_docker;
    bool is_exposed; /* it runs code that tools can change, and that cannot be protected */
};

void ef_code_clear(struct ef_code *code);

/* `words` ends with NULL. A word for a shell is taken apart, at its blanks and its operators. */
void ef_code_find(char *const *words, struct ef_code *code);

/* Whether a PATH to protect is the project, lies in it or holds it, or leads there through $PATH.
 */
bool ef_code_is_at_work(const char *pattern);

/* For `npx ARG...` or `uvx ARG...`: returns the name of the folder for that package. */
char *ef_code_cache_name(char *const *words);

/* Returns the real path of EF_SERVERS_FOLDER, which need not exist; or NULL if there is no home. */
char *ef_servers_folder(void);

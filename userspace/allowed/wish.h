/* From the words of `envfence allow` to the narrowest policy lines that do what they ask. */
#pragma once

#include "base/error.h"
#include "base/strings.h"
#include "policy/rule.h"

struct ef_wish {
    struct ef_strings lines;
    char *gives;        /* what those give away, as a sentence */
    char *variable;     /* whose real value they give away or send; may be NULL */
    bool needs_new_run; /* a running session cannot have it */
};

void ef_wish_clear(struct ef_wish *wish);

/* `words` ends with NULL. The error says what to type instead. */
int ef_wish_make(char *const *words, struct ef_wish *wish, struct ef_error *error);

/* Whether a word is a host's name, and no file here. */
bool ef_wish_is_host(const char *word);

/* Whether no `allow` may open this path, which is real: it is envfence's own, or an agent's log-in.
 */
bool ef_wish_is_out_of_bounds(const char *path);

/* For the files of this folder. It fails for what cannot be printed safely. */
int ef_wish_add(struct ef_wish *wish, enum ef_keyword keyword, const char *subject,
                const char *detail, struct ef_error *error);
int ef_wish_add_path(struct ef_wish *wish, enum ef_keyword keyword, const char *path,
                     const char *program, struct ef_error *error);

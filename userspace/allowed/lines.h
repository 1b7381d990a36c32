/* The policy lines that fulfil one wish. */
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

/* These fail for what cannot be printed safely. */
int ef_wish_add(struct ef_wish *wish, enum ef_keyword keyword, const char *subject,
                const char *detail, struct ef_error *error);
int ef_wish_add_path(struct ef_wish *wish, enum ef_keyword keyword, const char *path,
                     const char *program, struct ef_error *error);

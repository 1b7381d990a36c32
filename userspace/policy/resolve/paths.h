/* From a PATH as it is written to the absolute patterns that it stands for on this host, now. */
#pragma once

#include "base/error.h"
#include "policy/resolve/links.h"
#include "policy/resolve/variables.h"

enum ef_subject {
    EF_SUBJECT_NONE,   /* paths stay as they are written */
    EF_SUBJECT_CALLER, /* a run: the caller's home, working folder and variables */
    EF_SUBJECT_HOST,   /* a tag or a binding: every user's home, and no variable */
};

struct ef_expansion {
    enum ef_subject subject;
    enum ef_link_reach reach;
    const struct ef_variables *variables; /* may be NULL */
    /* The results. Either may be empty. */
    struct ef_set direct;
    struct ef_set linked; /* where symbolic links lead from those */
};

void ef_expansion_clear(struct ef_expansion *expansion);

int ef_path_expand(const char *written, struct ef_expansion *expansion, struct ef_error *error);

/*
 * Whether a pattern lies in the home that the password file gives the caller, and not in $HOME. The
 * files there cannot be read as meant, since a `~` in them is another.
 */
bool ef_path_is_in_other_home(const char *pattern);

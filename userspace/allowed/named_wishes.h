/* The common wishes that `envfence allow` knows by a name. */
#pragma once

#include "allowed/wish.h"

struct ef_named_wish {
    const char *name;
    const char *operand; /* as the help calls it; NULL if it takes none */
    int (*make)(const char *operand, struct ef_wish *wish, struct ef_error *error);
};

const struct ef_named_wish *ef_named_wish_find(const char *name);

/* Fails with a message for a word that names nothing. */
int ef_named_wish_reject(const char *word, struct ef_error *error);

/* Returns the name of the wish that opens this socket or file, or NULL. */
const char *ef_named_wish_for_path(const char *path);

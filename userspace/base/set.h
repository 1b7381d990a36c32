/* A list of strings that holds each only once, and stays fast when it grows long. */
#pragma once

#include "base/interner.h"
#include "base/strings.h"

struct ef_set {
    struct ef_strings list; /* in the order of their addition */
    struct ef_interner seen;
};

/* Returns whether the text is new. */
bool ef_set_add(struct ef_set *set, const char *text);
bool ef_set_has(const struct ef_set *set, const char *text);
void ef_set_clear(struct ef_set *set);

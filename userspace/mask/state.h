/* What a user's runs keep between them, in a folder that every fence with masks hides. */
#pragma once

#include "base/strings.h"
#include "secrets/stand_in.h"

void ef_state_make_key(struct ef_stand_in_key *key);

/* Makes the key on first use. Where it cannot be stored, this run has one of its own. */
void ef_state_read_key(struct ef_stand_in_key *key);

/*
 * The files in which earlier runs found secrets. A tool could otherwise keep the next run from
 * finding one, as by making its folder look like a cache.
 */
void ef_state_read_found(struct ef_strings *paths);
void ef_state_add_found(const char *found);
void ef_state_replace_found(const struct ef_strings *paths);

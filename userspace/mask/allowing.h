/* Brings a running session up to date with what `envfence allow` has stored. */
#pragma once

#include "allowed/store.h"
#include "mask/brokering.h"

struct ef_allowing {
    struct ef_masks *masks;
    struct ef_brokering *brokering;
    struct ef_project project;
    const char *command;
    struct ef_policy lines; /* those that are in effect */
    int listener;           /* see allowed/sessions.h; -1 unless the policy takes such lines */
    char *trouble;          /* of the latest update, or NULL */
};

void ef_allowing_clear(struct ef_allowing *allowing);

/* Once the fence stands. */
void ef_allowing_listen(struct ef_allowing *allowing);
/* Once it has gone: removes the lines that were for this session alone. */
void ef_allowing_finish(const struct ef_allowing *allowing);

/* Returns whether the rules have changed, so that all files have to be looked at again. */
bool ef_allowing_update(struct ef_allowing *allowing);

void ef_allowing_answer(const struct ef_allowing *allowing, int client);

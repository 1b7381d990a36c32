/* The steps that `run` takes for a policy that masks, in their order. */
#pragma once

#include <jansson.h>

#include "agent/setup.h"
#include "mask/watcher.h"
#include "policy/load/load.h"

struct ef_mask_session {
    struct ef_masks masks;
    struct ef_brokering brokering;
    struct ef_allowing allowing;
    struct ef_watcher watcher;
    struct ef_setup setup;
    bool speaks;                  /* the caller sets this */
    struct ef_set with_stand_ins; /* the files of which git has been found to hold a stand-in */
};

/*
 * Has `load` search for secrets if its policy masks, with `image` as the result of that load. It
 * fails if the lines of `envfence allow` have an error, and has then said so.
 */
int ef_mask_session_open(struct ef_mask_session *session, const char *command, struct ef_load *load,
                         struct ef_image *image);
void ef_mask_session_clear(struct ef_mask_session *session);

/* After the load. Returns false if the policy does not mask. `masks.mounter` may then be open. */
bool ef_mask_session_prepare(struct ef_mask_session *session, enum ef_mode mode,
                             struct ef_strings *command);

/*
 * Returns what the run's summary needs, or NULL unless `envfence allow` can add to the policy:
 * the id of the "project"; "stand_ins", the names that have one; "keys", those in the project's
 * files; and "unapproved".
 */
json_t *ef_mask_session_describe(const struct ef_mask_session *session);

/*
 * Once the fence stands, and before the command starts. Returns what the command's process needs:
 * "variables", the entries with stand-ins; "copies", their number; "registries", see registries.h;
 * and "set", entries that take the place of the caller's. One of those without a value unsets.
 */
json_t *ef_mask_session_apply(struct ef_mask_session *session, uint64_t fence, pid_t command);

/* Warns of each masked file of which git's index or HEAD holds a stand-in, once. */
void ef_mask_session_check_git(struct ef_mask_session *session);

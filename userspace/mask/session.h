/* The steps that `run` takes for a policy that masks, in their order. */
#pragma once

#include <jansson.h>

#include "mask/watcher.h"
#include "policy/load/load.h"

struct ef_mask_session {
    struct ef_masks masks;
    struct ef_brokering brokering;
    struct ef_watcher watcher;
    bool speaks;
    struct ef_set with_stand_ins; /* the files of which git has been found to hold a stand-in */
};

/* Has `load` search for secrets if its policy masks, with `image` as the result of that load. */
void ef_mask_session_open(struct ef_mask_session *session, struct ef_load *load,
                          struct ef_image *image);
void ef_mask_session_clear(struct ef_mask_session *session);

/* After the load. Returns false if the policy does not mask. `masks.mounter` may then be open. */
bool ef_mask_session_prepare(struct ef_mask_session *session, enum ef_mode mode);

/*
 * Once the fence stands, and before the command starts. Returns what the command's process needs:
 * "variables", the entries with stand-ins; "copies", their number; "registries", see registries.h;
 * and "broker", the entries that lead to it.
 */
json_t *ef_mask_session_apply(struct ef_mask_session *session, uint64_t fence, pid_t command);

/* Warns of each masked file of which git's index or HEAD holds a stand-in, once. */
void ef_mask_session_check_git(struct ef_mask_session *session);

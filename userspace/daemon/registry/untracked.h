/*
 * A fence is untracked from the moment that one of its processes gets no process record,
 * because its user is over the quota: see `untracked` in struct ef_fence. This ends that state.
 */
#pragma once

#include "daemon/registry/registry.h"

/* Restores each untracked fence whose processes all have a record. Returns whether any is left. */
bool ef_untracked_recover(struct ef_registry *registry);

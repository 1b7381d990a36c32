/* Changes the fences in the kernel, and keeps the registry in step with those that change there. */
#pragma once

#include "base/error.h"
#include "base/strings.h"
#include "daemon/registry/registry.h"
#include "host/cgroup.h"
#include "loader/guard.h"

/* Returns how many fences lie around the cgroup, itself included, and the first ones' ids. */
int ef_fences_around(const struct ef_guard *guard, const struct ef_cgroup *cgroup,
                     uint64_t ids[EF_NESTING_MAX]);

/* Returns a reference to the image with an epoch of its own. */
union ef_policy_ref ef_fences_new_ref(const struct ef_registry *registry,
                                      const struct ef_loaded_image *image, enum ef_mode mode);

/* Tags a cgroup that is no fence yet. `fence` gives its owner, origin, starter, maker and mode. */
int ef_fences_add(struct ef_registry *registry, const struct ef_cgroup *cgroup,
                  struct ef_loaded_image *image, struct ef_fence fence,
                  struct ef_fence_entry **entry, struct ef_error *error);
int ef_fences_swap(struct ef_registry *registry, struct ef_fence_entry *entry,
                   struct ef_loaded_image *image, enum ef_origin origin, struct ef_error *error);

/* Reads the fence from the kernel, and brings its entry and the totals up to date with it. */
int ef_fences_read(struct ef_registry *registry, struct ef_fence_entry *entry,
                   struct ef_fence *fence);

/* Adds to the registry a fence that the kernel or an earlier daemon made. */
void ef_fences_adopt(struct ef_registry *registry, uint64_t id, const struct ef_fence *fence);

/* Looks again for the paths of the cgroups that were still being made when they were adopted. */
void ef_fences_locate(struct ef_registry *registry);

/*
 * Makes up for missed notices: adopts the kernel's fences, and marks the entries that it no longer
 * has. The caller should then handle the queued records, which may hold the final counters of
 * those, before it retires the rest.
 */
int ef_fences_scan(struct ef_registry *registry);
void ef_fences_retire_vanished(struct ef_registry *registry);

/*
 * To open a cgroup by its id, the kernel reads its whole parent folder, unless it was opened by
 * name before. This opens them all by name, so that a scan of thousands does not take quadratic
 * time.
 */
void ef_fences_look_up_cgroups(const struct ef_guard *guard);

/*
 * A fence is untracked from the moment that one of its processes gets no process record, because
 * its user is over the quota: see `untracked` in struct ef_fence. This clears that state for each
 * fence whose processes all have a record again. Returns whether any is still untracked.
 */
bool ef_fences_recover_untracked(struct ef_registry *registry);

/* Lists the cgroups that no fence may contain: PID 1's and the daemon's own. */
int ef_forbidden_cgroups_list(int mount, struct ef_strings *paths, struct ef_error *error);

/* Fails if a fence at `path` would contain one of those. */
int ef_forbidden_cgroups_check(const struct ef_strings *forbidden, const char *path,
                               struct ef_error *error);

/*
 * What a broken binding does when the daemon starts. A `reload` can refuse and change nothing, but
 * a start has to leave every bound cgroup fenced, and no more loosely than its own line would.
 */
#pragma once

#include "daemon/state/bound.h"

/*
 * Where a line's pattern cannot be read, puts back the pattern that the line had in `earlier`, if
 * it can be told which that was. Call it before the bindings are compiled.
 */
void ef_fallback_restore_patterns(struct ef_bindings *bindings, const struct ef_bound *earlier);

/* Gives a broken binding its last good image, or else one that refuses every exec, and says so. */
int ef_fallback_choose(struct ef_registry *registry, struct ef_bound *bound, size_t index,
                       const struct ef_bound *earlier, struct ef_error *error);

/*
 * Takes over the fences of an earlier version of the pinned state, while they are enforced. Its
 * programs stay attached, with their own maps, until this version's have a copy of every fence and
 * are pinned. A daemon may be killed after any step: the next one repeats or finishes the work.
 */
#pragma once

#include "loader/maps.h"
#include "loader/migration/versions.h"

/*
 * Before the programs are loaded: pins the earlier maps under other names. `*version` stays NULL
 * unless an earlier version's programs are still in charge, and then the next three are not called.
 */
int ef_migration_begin(const struct ef_version **version, struct ef_error *error);

/* Once they are attached: copies tables, bindings and fences, and has the programs enforce them. */
int ef_migration_copy(const struct ef_version *version, const struct ef_guard *guard,
                      struct ef_error *error);

/* Once they are pinned, and before the earlier ones are unpinned. */
void ef_migration_commit(const struct ef_guard *guard);

/* After a failure, instead of the commit: restores the pins for the earlier release to adopt. */
void ef_migration_undo(const struct ef_version *version);

/* Once the earlier programs are gone: adds what they counted, and drops their maps, if any. */
int ef_migration_finish(const struct ef_guard *guard, struct ef_error *error);

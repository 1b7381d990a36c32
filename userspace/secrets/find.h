/* Finds the secrets in one text, in time linear in its size. */
#pragma once

#include "secrets/definition.h"
#include "secrets/file_kind.h"
#include "secrets/known.h"

/* It starts zeroed, and then gets each policy through ef_definition_add. */
struct ef_finder {
    struct ef_definition definition;
    struct ef_known known;
};

void ef_finder_clear(struct ef_finder *finder);

/* From now on, copies of these values are secrets too. It leaves out those that are committed. */
void ef_finder_learn(struct ef_finder *finder, const struct ef_secrets *secrets);

/*
 * Takes any bytes. `kind` is ef_file_kind_of(path), unless the caller knows more, as it does of a
 * store. The caller clears the result.
 */
struct ef_secrets ef_find_in_file(struct ef_finder *finder, const char *path,
                                  enum ef_file_kind kind, const void *bytes, size_t size);

/* The offsets are in `value`, so ef_copy_with_stand_ins makes what a tool may get of it. */
struct ef_secrets ef_find_in_variable(struct ef_finder *finder, const char *name,
                                      const char *value);

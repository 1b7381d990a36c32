/*
 * A file for each tag and each container, named after its fence, that says what policy was asked
 * for. Events and `reload` need that, also under a later daemon.
 */
#pragma once

#include <stdint.h>

#include "base/strings.h"
#include "policy/load/container.h"

int ef_container_record_write(uint64_t fence, const struct ef_container *container,
                              struct ef_error *error);
/* `container` must be cleared even on failure. */
int ef_container_record_read(uint64_t fence, struct ef_container *container,
                             struct ef_error *error);
void ef_container_record_remove(uint64_t fence);

/* A tag's record holds its POLICY arguments: a line each, escaped. */
char *ef_tag_record_format(const struct ef_strings *policies);
char *ef_tag_record_path(uint64_t fence);

/* Writes to `file`, a draft that the caller renames to ef_tag_record_path. */
int ef_tag_record_write(const char *file, const struct ef_strings *policies,
                        struct ef_error *error);
int ef_tag_record_read(uint64_t fence, struct ef_strings *policies);
void ef_tag_record_remove(uint64_t fence);

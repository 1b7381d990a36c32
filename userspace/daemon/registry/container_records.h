/*
 * What each fenced container asked for, in a file named after its fence. Events and `reload` need
 * it, also under a later daemon.
 */
#pragma once

#include <stdint.h>

#include "policy/load/container.h"

int ef_container_record_write(uint64_t fence, const struct ef_container *container,
                              struct ef_error *error);
/* `container` must be cleared even on failure. */
int ef_container_record_read(uint64_t fence, struct ef_container *container,
                             struct ef_error *error);
void ef_container_record_remove(uint64_t fence);

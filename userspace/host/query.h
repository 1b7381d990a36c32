/* Asking the kernel about the caller's own fences, as bpf/abi/query.h describes. Anybody may. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/masks.h"

/* Whether the guard's hooks run on this kernel. */
bool ef_query_is_live(void);
bool ef_query_is_fenced(void);
/* Whether this process holds a grant that its descendants may have too. */
bool ef_query_holds_under(void);

/*
 * Whether a fence would refuse or strip this entry, if the caller executed the file at `program`.
 */
bool ef_query_is_refused(const char *entry, const char *program);

/* Makes a call of abi/masks.h. */
enum ef_mask_answer ef_query_mask(uint64_t fence, enum ef_mask_operation operation, uint32_t slot,
                                  long fd);

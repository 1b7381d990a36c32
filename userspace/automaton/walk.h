/* Goes through tables that are laid out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/tables.h"

static inline union ef_verdict *ef_tables_verdicts(const struct ef_tables *tables)
{
    return (union ef_verdict *)((const char *)tables + ef_tables_verdicts_offset(tables));
}

static inline struct ef_sparse_state *ef_tables_sparse(const struct ef_tables *tables,
                                                       uint32_t state)
{
    return (struct ef_sparse_state *)&tables->cells[ef_tables_sparse_cell(tables, state)];
}

/*
 * Sets `reached[position]` for the positions to which a text leads from `start` if it has no byte
 * of `avoided_class`, and for their fallbacks. A class past 255 avoids nothing.
 */
void ef_tables_walk(const struct ef_tables *tables, uint32_t start, uint32_t avoided_class,
                    bool *reached);

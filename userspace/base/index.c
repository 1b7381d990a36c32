#include "base/index.h"

#include <search.h>
#include <stdlib.h>

void *ef_index_find(const struct ef_index *index, const void *key, ef_index_compare *compare)
{
    void **node = tfind(key, &index->root, compare);

    return node ? *node : NULL;
}

void ef_index_add(struct ef_index *index, void *item, ef_index_compare *compare)
{
    if (!tsearch(item, &index->root, compare))
        abort(); /* out of memory, as in base/memory.h */
}

void ef_index_remove(struct ef_index *index, const void *item, ef_index_compare *compare)
{
    if (ef_index_find(index, item, compare) == item)
        tdelete(item, &index->root, compare);
}

void ef_index_clear(struct ef_index *index, void (*release)(void *item))
{
    tdestroy(index->root, release);
    index->root = NULL;
}

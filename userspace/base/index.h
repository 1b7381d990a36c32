/* An ordered set of pointers, over tsearch(3). It does not own what they point to. */
#pragma once

/* A zeroed one is empty. Each call on one index must pass the same `compare`. */
struct ef_index {
    void *root;
};

typedef int ef_index_compare(const void *a, const void *b);

/* Returns the item that compares equal to `key`, or NULL. */
void *ef_index_find(const struct ef_index *index, const void *key, ef_index_compare *compare);

/* Does nothing if an equal item is there already. */
void ef_index_add(struct ef_index *index, void *item, ef_index_compare *compare);

/* Removes this very item, and never another that only compares equal to it. */
void ef_index_remove(struct ef_index *index, const void *item, ef_index_compare *compare);

/* Empties the index, and hands each item to `release`. */
void ef_index_clear(struct ef_index *index, void (*release)(void *item));

#define EF_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

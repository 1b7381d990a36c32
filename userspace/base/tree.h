#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Removes all that the caller can from the folder `name` in `parent`, whatever its depth and its
 * modes. Follows no symbolic link, and enters no mount.
 */
void ef_tree_empty(int parent, const char *name);

struct ef_tree_entry {
    const char *folder;
    const char *name;
    unsigned char type; /* as in struct dirent, and never DT_UNKNOWN */
    unsigned depth;     /* 1 for what lies directly in the top folder */
};

/*
 * Visits what lies below a folder, the upper levels first, until it has seen `limit` entries. It
 * enters a folder if `visit` returns true for it, and follows no symbolic link.
 */
void ef_tree_search(const char *top, size_t limit,
                    bool (*visit)(const struct ef_tree_entry *entry, void *context), void *context);

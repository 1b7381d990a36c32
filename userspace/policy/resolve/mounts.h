/* This process's mounts, which tell where in which file system a path lies. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct ef_mount {
    uint32_t device; /* as the kernel numbers it */
    char *root;      /* the folder of that file system which is mounted */
    char *point;
};

struct ef_mounts {
    struct ef_mount *items;
    size_t count;
};

void ef_mounts_clear(struct ef_mounts *mounts);
int ef_mounts_read(struct ef_mounts *mounts);

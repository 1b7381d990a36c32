/* A process's mounts, which tell where in which file system a path lies. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ef_mount {
    uint32_t device; /* as the kernel numbers it */
    char *root;      /* the folder of that file system which is mounted */
    char *point;
    /* The kubelet keeps a volume's files in a folder `..TIME` below `root`, and swaps that. */
    bool is_versioned;
};

struct ef_mounts {
    struct ef_mount *items;
    size_t count;
};

void ef_mounts_clear(struct ef_mounts *mounts);
void ef_mounts_add(struct ef_mounts *mounts, struct ef_mount mount);

/* These append this process's mounts, and those in another's file `mountinfo`. */
int ef_mounts_read(struct ef_mounts *mounts);
int ef_mounts_read_from(const char *file, struct ef_mounts *mounts);

/* The client of envfence-mask, the privileged program that mounts copies over masked files. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct ef_mounter {
    int program;     /* envfence-mask, until it has been started */
    int their_end;   /* of the socket, until then too */
    int socket;      /* -1 if nothing can be mounted */
    int shared_file; /* holds the copy that is being mounted */
};

#define EF_NO_MOUNTER ((struct ef_mounter){-1, -1, -1, -1})

/* Returns a descriptor of the program, if it is installed as it has to be. */
int ef_mounter_find_program(struct ef_error *error);

int ef_mounter_open(struct ef_mounter *mounter, struct ef_error *error);
void ef_mounter_close(struct ef_mounter *mounter);

/* In a child: executes `command`, with no environment, in a new namespace. Returns on failure. */
void ef_mounter_execute(const struct ef_mounter *mounter, char *const *command);

/* In its parent, once that exec is over. On failure the mounter is closed. */
int ef_mounter_await(struct ef_mounter *mounter, struct ef_error *error);

/* Both first remove the copy that covers the file now, if there is one. */
int ef_mounter_cover(struct ef_mounter *mounter, const char *path, uint64_t slot, const void *copy,
                     size_t size);
int ef_mounter_uncover(struct ef_mounter *mounter, const char *path);

/* Puts a file among the copies, over no other. Returns its path in the namespace, or NULL. */
char *ef_mounter_publish(struct ef_mounter *mounter, uint64_t slot, const char *text);

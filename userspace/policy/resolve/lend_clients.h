/* What the kernel has to know about a program that something is lent to, on this host, now. */
#pragma once

#include "base/strings.h"
#include "policy/resolve/paths.h"

/* Each list is of patterns. */
struct ef_lend_client {
    struct ef_strings found;             /* the real paths that are this program */
    struct ef_strings interpreter_paths; /* those that start a script, and its interpreter */
    struct ef_strings write_protected;   /* those of both that others than root could replace */
};

void ef_lend_client_clear(struct ef_lend_client *client);

/* `program` is as a `lend` rule has it: the pattern of a path, or the name of a command. */
void ef_lend_client_find(const char *program, enum ef_subject subject,
                         struct ef_lend_client *client);

/* Appends each executable file of this name on the subject's PATH, in order. */
void ef_command_look_up(const char *name, enum ef_subject subject, struct ef_strings *paths);

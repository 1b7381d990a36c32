/* Finds the host that a client's file names with a secret, or with a reference to one. */
#pragma once

#include <jansson.h>

/*
 * `at` points to the secret in `text`. `path` is the file's, or the name of the variable whose
 * value `text` is. Returns the user's name that stands with the secret, or NULL.
 */
char *ef_hosts_find(const char *path, const char *text, const char *at, json_t *routes);

/* For the token of a registry that cargo's user-level settings name. */
void ef_hosts_find_for_cargo(const char *registry, json_t *routes);

/* Returns the line after the one that `at` is in, or the text's end. */
const char *ef_next_line(const char *at);

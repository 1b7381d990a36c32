/* Stores, lists and takes back the lines of `envfence allow`, and tells the running sessions. */
#pragma once

#include <jansson.h>

#include "allowed/store.h"

struct ef_allow {
    struct ef_project project;
    enum ef_extent extent;
    bool asks;
    json_t *sessions; /* the user's running ones, as in allowed/sessions.h */
};

void ef_allow_clear(struct ef_allow *allow);

/* Shows the lines for these words and what they give away, asks, and stores them. */
int ef_allow_add(const struct ef_allow *allow, char *const *words, struct ef_error *error);

void ef_allow_list(const struct ef_allow *allow);

/* Removes what these words have allowed here, whatever its extent. */
int ef_allow_revoke(const struct ef_allow *allow, char *const *words, struct ef_error *error);

/* Reads the user-level settings of git, npm and their like, which a sealed fence protects. */
#pragma once

#include "base/strings.h"

enum ef_settings_of {
    EF_SETTINGS_OF_GIT,
    EF_SETTINGS_OF_NPM,
    EF_SETTINGS_OF_YARN,
    EF_SETTINGS_OF_PIP,
    EF_SETTINGS_OF_CARGO,
    EF_SETTINGS_OF_AWS,
    EF_SETTINGS_OF_COUNT,
};

/* Returns all of that client's files as one text, which may be empty. */
char *ef_user_settings_read(enum ef_settings_of client);

/* Appends the value of each `key = value` or `key: value`, in any letter case, without its quotes.
 */
void ef_settings_find(const char *text, const char *key, struct ef_strings *values);

/* Returns the first such value, or NULL. */
char *ef_settings_find_first(const char *text, const char *key);

/* The start-up files of bash, zsh, fish and a desktop's log-in, as they are now. */
#pragma once

#include "base/strings.h"

struct ef_startup_file {
    char *path;
    const char *shell;    /* "sh" for ~/.profile, which bash and a desktop's log-in both read */
    char *text;           /* "" if it does not exist or cannot be read */
    const char *obstacle; /* why it cannot be changed, such as "is read-only"; or NULL */
    bool exists;
};

struct ef_startup {
    struct ef_startup_file *files;
    size_t count;
};

void ef_startup_file_clear(struct ef_startup_file *file);
void ef_startup_clear(struct ef_startup *startup);

/* Leaves `shell` NULL. */
struct ef_startup_file ef_startup_file_read(const char *path);

/* The files that the installed shells would read, whether or not they exist. */
struct ef_startup ef_startup_read(void);

/*
 * Whether the user has settings for that shell, or logs in with it. One that has never run would
 * fill the home with its first files if it were started.
 */
bool ef_startup_is_in_use(const struct ef_startup *startup, const char *shell);

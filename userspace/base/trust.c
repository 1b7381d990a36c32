#include "base/trust.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/escape.h"
#include "base/file.h"

#define LINKS_MAX 40

/*
 * A path is resolved one component at a time, so that each folder and link on the way is checked.
 * realpath would hide a link in a folder that others can write, which they could point elsewhere.
 */
struct walk {
    char *reached; /* a real path; empty for the root */
    char *rest;
    int links;
    bool sticky_will_do;
};

static void walk_clear(struct walk *walk)
{
    free(walk->reached);
    free(walk->rest);
}

static void replace(char **text, char *by)
{
    free(*text);
    *text = by;
}

static bool others_can_write(const struct stat *status)
{
    return status->st_mode & (S_IWGRP | S_IWOTH);
}

/*
 * Whether the walk is in a folder that others can write. Only a sticky one, as /tmp, gets this far.
 */
static bool is_in_shared_folder(const struct walk *walk)
{
    struct stat folder;

    return lstat(*walk->reached ? walk->reached : "/", &folder) < 0 || others_can_write(&folder);
}

static int inspect(const struct walk *walk, const char *path, struct stat *status,
                   struct ef_error *error)
{
    EF_FREE char *shown = ef_escape_text(path);

    if (lstat(path, status) < 0)
        return ef_fail(error, -errno, "cannot inspect %s: %m", shown);

    bool shared = is_in_shared_folder(walk);
    bool folder = S_ISDIR(status->st_mode);
    bool link = S_ISLNK(status->st_mode);

    /* Nobody can change a link, but in a sticky folder its owner can replace it. */
    if (status->st_uid != 0 && (!link || shared))
        return ef_fail(error, -EPERM, "%s belongs to uid %u; give it to root with chown", shown,
                       status->st_uid);
    if (shared && !folder && status->st_nlink > 1)
        return ef_fail(error, -EPERM,
                       "%s is a hard link, which anybody could have made there; use another place",
                       shown);
    if (!link && others_can_write(status) &&
        !(folder && (status->st_mode & S_ISVTX) && walk->sticky_will_do))
        return ef_fail(error, -EPERM,
                       "others than root can write %s; use another place, or chmod go-w", shown);
    return 0;
}

static int follow_link(struct walk *walk, const char *link, struct ef_error *error)
{
    char target[PATH_MAX];
    ssize_t length = readlink(link, target, sizeof(target) - 1);

    if (length < 0 || ++walk->links > LINKS_MAX) {
        int code = length < 0 ? -errno : -ELOOP;
        EF_FREE char *shown = ef_escape_text(link);

        return ef_fail(error, code, "cannot follow %s: %m", shown);
    }
    target[length] = '\0';
    if (target[0] == '/')
        walk->reached[0] = '\0';
    replace(&walk->rest, ef_format("%s/%s", target, walk->rest));
    return 0;
}

static int step(struct walk *walk, struct ef_error *error)
{
    size_t length = strcspn(walk->rest, "/");
    EF_FREE char *name = ef_copy(walk->rest, length);
    char *last_slash = strrchr(walk->reached, '/');
    struct stat status;

    replace(&walk->rest, ef_strdup(walk->rest + length + (walk->rest[length] == '/')));
    if (strcmp(name, "..") == 0 && last_slash)
        *last_slash = '\0';
    if (length == 0 || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return 0;

    EF_FREE char *next = ef_format("%s/%s", walk->reached, name);
    int result = inspect(walk, next, &status, error);

    if (result < 0)
        return result;
    if (S_ISLNK(status.st_mode))
        return follow_link(walk, next, error);
    replace(&walk->reached, EF_TAKE(next));
    return 0;
}

static int follow(struct walk *walk, const char *path, struct ef_error *error)
{
    EF_FREE char *base = path[0] == '/' ? ef_strdup("") : getcwd(NULL, 0);
    struct stat status;

    if (!base)
        return ef_fail(error, -errno, "cannot find the working directory: %m");
    walk->reached = ef_strdup("");
    walk->rest = ef_format("%s/%s", base, path);

    int result = inspect(walk, "/", &status, error);

    while (result == 0 && walk->rest[0] != '\0')
        result = step(walk, error);
    return result;
}

int ef_path_check_trusted(const char *path, struct ef_error *error)
{
    EF_AUTO(walk_clear) struct walk walk = {0};

    return follow(&walk, path, error);
}

int ef_file_read_trusted(const char *path, size_t limit, char **bytes, size_t *size,
                         struct ef_error *error)
{
    EF_AUTO(walk_clear) struct walk walk = {.sticky_will_do = true};
    struct stat status;
    int result = follow(&walk, path, error);

    if (result < 0)
        return result;

    /*
     * Open `walk.reached`, the real path that was checked. Only root can change any part of it, so
     * nobody else can swap it after the check. lstat comes first, because opening a FIFO would wait
     * for a writer, and opening a device can have side effects.
     */
    EF_FREE char *shown = ef_escape_text(walk.reached);

    if (lstat(walk.reached, &status) < 0 || !S_ISREG(status.st_mode))
        return ef_fail(error, -EPERM, "%s is not a regular file", *shown ? shown : "/");

    EF_CLOSE int fd = open(walk.reached, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    result = fd < 0 ? -errno : ef_fd_read(fd, limit, bytes, size);
    return result < 0 ? ef_fail(error, result, "%m") : 0;
}

char *ef_path_with_roots_first(const char *search, bool with_others)
{
    EF_AUTO(ef_strings_clear) struct ef_strings roots = {0};
    EF_AUTO(ef_strings_clear) struct ef_strings others = {0};
    EF_FREE char *copy = ef_format("%s:/usr/bin:/bin", search ? search : "");

    for (char *rest = copy, *folder; (folder = strsep(&rest, ":"));) {
        if (*folder == '/')
            ef_strings_add_once(ef_path_check_trusted(folder, &(struct ef_error){0}) == 0 ? &roots
                                                                                          : &others,
                                folder);
    }
    for (size_t i = 0; with_others && i < others.count; i++)
        ef_strings_add(&roots, others.items[i]);
    return ef_strings_join(&roots, ":");
}

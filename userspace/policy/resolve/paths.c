#include "policy/resolve/paths.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "policy/path_pattern.h"
#include "policy/policy.h"

/* The folders that the XDG Base Directory Specification lets a variable move. */
static const struct {
    const char *usual;
    const char *variable;
} movable[] = {
    {"/.config", "XDG_CONFIG_HOME"},
    {"/.cache", "XDG_CACHE_HOME"},
    {"/.local/share", "XDG_DATA_HOME"},
    {"/.local/state", "XDG_STATE_HOME"},
};

void ef_expansion_clear(struct ef_expansion *expansion)
{
    ef_set_clear(&expansion->direct);
    ef_set_clear(&expansion->linked);
}

static void follow(struct ef_expansion *expansion, const char *pattern, enum ef_link_reach reach,
                   const char *within)
{
    ef_links_follow(&(struct ef_link_search){reach, within, &expansion->linked}, pattern);
}

/* A variable such as HISTFILE is set to /dev/null to say that there is no such file. */
static bool is_device(const char *pattern)
{
    struct stat file;

    return strncmp(pattern, "/dev/", strlen("/dev/")) == 0 && stat(pattern, &file) == 0 &&
           S_ISCHR(file.st_mode);
}

/* The kernel never sees a `..`, so only the real path of such a pattern is of use. */
static void add_direct(struct ef_expansion *expansion, const char *pattern)
{
    if (strstr(pattern, "/../") || ef_set_add(&expansion->direct, pattern))
        follow(expansion, pattern,
               expansion->subject == EF_SUBJECT_CALLER ? expansion->reach : EF_LINKS_ON_THE_WAY,
               NULL);
}

static void add_below(struct ef_expansion *expansion, const struct ef_set *folders,
                      const char *rest)
{
    for (size_t i = 0; i < folders->list.count; i++) {
        EF_FREE char *pattern =
            ef_format("%s%s", folders->list.items[i], strcmp(rest, "/") == 0 ? "" : rest);

        if (!is_device(pattern))
            add_direct(expansion, pattern);
    }
}

static void add_below_variable(struct ef_expansion *expansion, const char *name, const char *rest)
{
    EF_AUTO(ef_set_clear) struct ef_set folders = {0};

    ef_variables_get_paths(expansion->variables, name, &folders);
    add_below(expansion, &folders, rest);
}

/* `/` is the home of no real user. */
static void add_home(struct ef_set *patterns, const char *home)
{
    EF_FREE char *pattern = home && home[0] == '/' && home[1] ? ef_path_join(home, "") : NULL;

    if (pattern)
        ef_set_add(patterns, pattern);
}

/* Adds $HOME, and the home in the password file. */
static void list_homes(struct ef_set *patterns)
{
    static char *recorded; /* a directory service may take a while to answer */

    if (!recorded) {
        const struct passwd *user = getpwuid(getuid());

        recorded = ef_strdup(user ? user->pw_dir : "");
    }
    add_home(patterns, getenv("HOME"));
    add_home(patterns, recorded);
}

bool ef_path_is_in_other_home(const char *pattern)
{
    EF_AUTO(ef_set_clear) struct ef_set homes = {0};

    list_homes(&homes);
    return homes.list.count > 1 && ef_path_covers(homes.list.items[1], pattern) &&
           (!ef_path_covers(homes.list.items[0], pattern) ||
            ef_path_covers(homes.list.items[0], homes.list.items[1]));
}

static void add_below_own_home(struct ef_expansion *expansion, const char *rest)
{
    EF_AUTO(ef_set_clear) struct ef_set homes = {0};

    list_homes(&homes);
    add_below(expansion, &homes, rest);
    for (size_t i = 0; i < EF_COUNT(movable); i++) {
        size_t length = strlen(movable[i].usual);

        if (strncmp(rest, movable[i].usual, length) == 0 && rest[length] == '/')
            add_below_variable(expansion, movable[i].variable, rest + length);
    }
}

/*
 * The homes come from the file itself: a directory service may be slow, or list thousands. A user's
 * link must not hide, or show, what belongs to somebody else.
 */
static void add_below_each_home(struct ef_expansion *expansion, const char *rest)
{
    EF_FREE char *usual = ef_format("/home/*%s", strcmp(rest, "/") == 0 ? "" : rest);
    FILE *users = fopen("/etc/passwd", "re");

    add_direct(expansion, usual);
    for (const struct passwd *user; users && (user = fgetpwent(users));) {
        bool is_person = (user->pw_uid == 0 || user->pw_uid >= 1000) && user->pw_dir[0] == '/' &&
                         user->pw_dir[1];
        EF_FREE char *home = is_person ? realpath(user->pw_dir, NULL) : NULL;
        EF_FREE char *pattern = home ? ef_path_join(user->pw_dir, rest) : NULL;

        if (pattern && !ef_path_covers(usual, pattern))
            ef_set_add(&expansion->direct, pattern);
        if (pattern)
            follow(expansion, pattern, expansion->reach, home);
    }
    if (users)
        fclose(users);
}

int ef_path_expand(const char *written, struct ef_expansion *expansion, struct ef_error *error)
{
    const char *rest = written + strcspn(written, "/");
    EF_FREE char *start = ef_copy(written, (size_t)(rest - written));
    bool is_callers = expansion->subject == EF_SUBJECT_CALLER;

    if (*written == '@' || ef_path_is_bare_name(written)) {
        ef_set_add(&expansion->direct, written);
    } else if (*written == '/') {
        add_direct(expansion, written);
    } else if (*written == '$') {
        if (is_callers)
            add_below_variable(expansion, start + 1, rest);
    } else if (*written == '~' && is_callers) {
        add_below_own_home(expansion, rest);
    } else if (*written == '~') {
        add_below_each_home(expansion, rest);
    } else if (!is_callers) {
        return ef_fail(error, -EINVAL,
                       "a tag or a binding has no working folder; write the whole path");
    } else {
        EF_FREE char *here = getcwd(NULL, 0);
        EF_FREE char *pattern = here ? ef_path_join(here, rest) : NULL;

        if (!here)
            return ef_fail(error, -errno, "cannot tell the working folder: %m");
        add_direct(expansion, pattern);
    }
    return 0;
}

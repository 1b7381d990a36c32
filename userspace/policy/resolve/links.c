#include "policy/resolve/links.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "policy/path_pattern.h"

#define LINKS_MAX 40 /* on the way to one file, as for the kernel */

struct walk {
    const struct ef_link_search *search;
    struct ef_set folders; /* the real ones that are to be searched for links */
    const char *searched;  /* the one of them whose turn it is */
};

static void walk_clear(struct walk *walk)
{
    ef_set_clear(&walk->folders);
}

bool ef_file_is_public(const char *path)
{
    struct stat file;

    return stat(path, &file) == 0 && file.st_uid == 0 && (file.st_mode & S_IROTH);
}

/* People link a history to /dev/null, which must not be hidden with it. */
static void add(const struct walk *walk, const char *reached, const char *rest)
{
    EF_FREE char *pattern = ef_path_join(reached, rest);
    struct stat file;

    if (strstr(rest, "/..") || strstr(rest, "/./") || strstr(rest, "//") ||
        (walk->search->within && !ef_path_is_within(reached, walk->search->within)) ||
        (!*rest && stat(reached, &file) == 0 && S_ISCHR(file.st_mode)))
        return;
    ef_set_add(walk->search->patterns, pattern);
}

static void descend(struct walk *walk, const char *reached, const char *rest, int links);

/* NOLINTNEXTLINE(misc-no-recursion): it is bounded by the pattern's parts, and by LINKS_MAX */
static void enter(struct walk *walk, const char *reached, const char *name, const char *rest,
                  int links)
{
    EF_FREE char *path = ef_format("%s/%s", reached, name);
    char target[PATH_MAX] = "";
    ssize_t length = readlink(path, target, sizeof(target) - 1);

    if (length < 0 && errno == EINVAL) {
        descend(walk, path, rest, links);
        return;
    }
    if (links > 0)
        add(walk, path, rest);
    if (length < 0 || links == LINKS_MAX)
        return;
    while (length > 0 && target[length - 1] == '/')
        target[--length] = '\0';

    EF_FREE char *quoted = ef_path_quote(target);
    bool is_absolute = length == 0 || target[0] == '/';
    EF_FREE char *onward = ef_format("%s%s%s", is_absolute ? "" : "/", quoted, rest);

    descend(walk, is_absolute ? "" : reached, onward, links + 1);
}

/* `reached` is a real path, and empty for the root. `rest` is a pattern. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void descend(struct walk *walk, const char *reached, const char *rest, int links)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    struct stat file;

    if (!*rest) {
        if (links > 0)
            add(walk, *reached ? reached : "/", "");
        if (walk->search->reach != EF_LINKS_ON_THE_WAY && stat(reached, &file) == 0 &&
            S_ISDIR(file.st_mode) &&
            (!walk->search->within || ef_path_is_within(reached, walk->search->within)))
            ef_set_add(&walk->folders, reached);
        return;
    }

    EF_FREE char *part = ef_copy(rest + 1, strcspn(rest + 1, "/"));
    const char *after = rest + 1 + strlen(part);

    if (!*part || strcmp(part, ".") == 0) {
        descend(walk, reached, after, links);
    } else if (strcmp(part, "..") == 0) {
        EF_FREE char *above =
            ef_copy(reached, *reached ? (size_t)(basename(reached) - 1 - reached) : 0);

        descend(walk, above, after, links > 0 ? links : 1);
    } else if (ef_pattern_is_exact(part)) {
        EF_FREE char *name = ef_pattern_prefix(part, NULL);

        enter(walk, reached, name, after, links);
    } else {
        if (links > 0)
            add(walk, reached, rest);
        if (walk->search->reach != EF_LINKS_ON_THE_WAY)
            ef_folder_list(AT_FDCWD, *reached ? reached : "/", &names);
    }
    for (size_t i = 0; i < names.count; i++) {
        if (ef_pattern_matches(part, names.items[i]))
            enter(walk, reached, names.items[i], after, links);
    }
}

/*
 * A dotfile manager may link any file or folder of a store. Other links lead to what is plainly no
 * part of it, and must stay open: the whole home, the system's files, or an interpreter.
 */
static bool leads_to_part(const struct walk *walk, const struct ef_tree_entry *link)
{
    EF_FREE char *path = ef_format("%s/%s", link->folder, link->name);
    EF_FREE char *real = realpath(path, NULL);
    EF_FREE char *here = getcwd(NULL, 0);
    struct stat file;

    if (!real || stat(real, &file) < 0 || ef_path_is_within(real, walk->searched))
        return false;
    if (S_ISDIR(file.st_mode))
        return !ef_file_is_public(real) && !ef_path_is_within(path, real) &&
               !(here && ef_path_is_within(here, real));
    return S_ISREG(file.st_mode) &&
           (link->depth == 1 ||
            (!ef_file_is_public(real) && (walk->search->reach == EF_LINKS_TO_CODE ||
                                          !(file.st_mode & S_IXUSR) || !strstr(real, "/bin/"))));
}

static bool visit(const struct ef_tree_entry *entry, void *context)
{
    struct walk *walk = context;

    if (entry->type == DT_LNK && leads_to_part(walk, entry))
        enter(walk, entry->folder, entry->name, "", 0);
    return true;
}

void ef_links_follow(const struct ef_link_search *search, const char *pattern)
{
    EF_AUTO(walk_clear) struct walk walk = {.search = search};

    descend(&walk, "", pattern, 0);
    for (size_t i = 0; i < walk.folders.list.count && i < EF_LINK_SEARCH_MAX; i++) {
        walk.searched = walk.folders.list.items[i];
        ef_tree_search(walk.searched, EF_LINK_SEARCH_MAX, visit, &walk);
    }
}

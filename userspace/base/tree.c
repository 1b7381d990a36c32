#include "base/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/strings.h"

/* Opens a folder and makes it writable. Go, for one, makes its module cache read-only. */
static int unlock(int parent, const char *name)
{
    int folder = ef_file_open_beneath(parent, name, O_PATH | O_DIRECTORY);

    if (folder >= 0) {
        EF_FREE char *path = ef_format("/proc/self/fd/%d", folder);

        chmod(path, 0700);
    }
    return folder;
}

/*
 * Takes one level out of a folder by moving its subfolders up into `top`. Repeating this removes a
 * tree of any depth with no recursion and a fixed number of descriptors.
 */
static bool flatten(int top, const char *name, unsigned long *serial)
{
    EF_CLOSE int folder = unlock(top, name);
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};
    bool progress = false;

    if (folder < 0 || ef_folder_list(folder, ".", &names) < 0)
        return false;
    for (size_t i = 0; i < names.count; i++) {
        if (unlinkat(folder, names.items[i], 0) == 0) {
            progress = true;
            continue;
        }

        EF_CLOSE int child = unlock(folder, names.items[i]);
        EF_FREE char *moved = ef_format(".going-%lu", (*serial)++);

        if (child >= 0 && (renameat2(folder, names.items[i], top, moved, RENAME_NOREPLACE) == 0 ||
                           errno == EEXIST))
            progress = true;
    }
    return unlinkat(top, name, AT_REMOVEDIR) == 0 || progress;
}

void ef_tree_empty(int parent, const char *name)
{
    EF_CLOSE int top = unlock(parent, name);
    unsigned long serial = 0;

    for (bool progress = top >= 0; progress;) {
        EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

        progress = false;
        ef_folder_list(top, ".", &names);
        for (size_t i = 0; i < names.count; i++)
            progress |=
                unlinkat(top, names.items[i], 0) == 0 || flatten(top, names.items[i], &serial);
    }
}

static unsigned char type_of(DIR *folder, const struct dirent *entry)
{
    struct stat status;

    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type;
    return fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0
               ? DT_REG
               : (unsigned char)IFTODT(status.st_mode);
}

void ef_tree_search(const char *top, size_t limit,
                    bool (*visit)(const struct ef_tree_entry *entry, void *context), void *context)
{
    EF_AUTO(ef_strings_clear) struct ef_strings folders = {0};
    size_t level_end = 0;
    unsigned depth = 0;

    ef_strings_add(&folders, strcmp(top, "/") == 0 ? "" : top);
    for (size_t i = 0; i < folders.count && limit > 0; i++) {
        DIR *folder = opendir(*folders.items[i] ? folders.items[i] : "/");

        if (i == level_end) {
            level_end = folders.count;
            depth++;
        }
        for (const struct dirent *found; folder && limit > 0 && (found = readdir(folder));) {
            if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0)
                continue;

            const struct ef_tree_entry entry = {folders.items[i], found->d_name,
                                                type_of(folder, found), depth};

            limit--;
            if (visit(&entry, context) && entry.type == DT_DIR) {
                EF_FREE char *path = ef_format("%s/%s", entry.folder, entry.name);

                ef_strings_add(&folders, path);
            }
        }
        if (folder)
            closedir(folder);
    }
}

#include "agent/hard_links.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/path.h"
#include "base/set.h"
#include "base/tree.h"
#include "policy/path_pattern.h"
#include "policy/resolve/paths.h"

/*
 * These are linked whenever the rest of their package is, so other packages need no search. They
 * are copied last, so that the next run finishes what an interrupted one has left.
 */
static const char *const manifests[] = {
    "/package.json",
    "/node_modules/*/package.json",
    "/node_modules/@*/*/package.json",
    "/site-packages/*.dist-info/METADATA",
    "/lib/python3*/site-packages/*.dist-info/METADATA",
    "/.venv/lib/python3*/site-packages/*.dist-info/METADATA",
};

static bool is_shared(const struct stat *file)
{
    return S_ISREG(file->st_mode) && file->st_nlink > 1 && file->st_uid == geteuid();
}

static bool is_linked(const char *path, struct stat *file)
{
    return lstat(path, file) == 0 && is_shared(file);
}

static int copy_bytes(int from, int to)
{
    ssize_t copied = 0;

    while ((copied = copy_file_range(from, NULL, to, NULL, INT32_MAX, 0)) > 0)
        continue;
    return (int)copied;
}

/* Python takes its compiled files for stale if a source's time has changed. */
static int replace_with_copy(int folder, const char *name)
{
    EF_FREE char *draft = ef_format("/proc/self/fd/%d/.envfence-XXXXXX", folder);
    EF_CLOSE int from = ef_file_open_beneath(folder, name, O_RDONLY | O_NONBLOCK);
    struct stat file;

    if (from < 0 || fstat(from, &file) < 0 || !is_shared(&file))
        return from < 0 ? from : 0;

    EF_CLOSE int to = mkostemp(draft, O_CLOEXEC);
    int result = 0;

    if (to < 0 || copy_bytes(from, to) < 0 || fchmod(to, file.st_mode & ACCESSPERMS) < 0 ||
        futimens(to, (struct timespec[]){file.st_atim, file.st_mtim}) < 0 ||
        renameat(folder, basename(draft), folder, name) < 0)
        result = -errno;
    if (result < 0 && to >= 0)
        unlink(draft);
    return result;
}

/* A tool of another fence may be putting a link in the place of a folder on the way. */
static int separate(const char *path)
{
    EF_FREE char *above = ef_copy(path, (size_t)(basename(path) - 1 - path));
    EF_CLOSE int folder = open(above, O_PATH | O_DIRECTORY | O_CLOEXEC);
    EF_FREE char *reached = folder >= 0 ? ef_fd_path(folder) : NULL;

    return reached && strcmp(reached, above) == 0 ? replace_with_copy(folder, basename(path))
                                                  : -ELOOP;
}

static bool list_file(const struct ef_tree_entry *entry, void *files)
{
    EF_FREE char *path = ef_format("%s/%s", entry->folder, entry->name);

    if (entry->type == DT_REG)
        ef_set_add(files, path);
    return true;
}

/* If the folder holds such a package, adds its files, and adds its linked manifests to `last`. */
static void list_files(const char *folder, struct ef_set *files, struct ef_set *last)
{
    EF_AUTO(ef_strings_clear) struct ef_strings found = {0};
    size_t before = last->list.count;
    struct stat file;

    for (size_t i = 0; i < EF_COUNT(manifests); i++) {
        EF_FREE char *pattern = ef_path_join(folder, manifests[i]);

        ef_path_glob(pattern, &found);
    }
    for (size_t i = 0; i < found.count; i++) {
        EF_FREE char *real =
            is_linked(found.items[i], &file) ? realpath(found.items[i], NULL) : NULL;

        if (real && ef_path_is_within(real, folder))
            ef_set_add(last, real);
    }
    if (last->list.count > before)
        ef_tree_search(folder, SIZE_MAX, list_file, files);
}

static int separate_each(const struct ef_set *files, const struct ef_set *but, size_t *count,
                         struct ef_error *error)
{
    for (size_t i = 0; i < files->list.count; i++) {
        const char *path = files->list.items[i];
        struct stat file;

        if (ef_set_has(but, path) || !is_linked(path, &file))
            continue;

        int result = separate(path);
        EF_FREE char *shown = ef_escape_text(path);

        if (result < 0)
            return ef_fail(error, result,
                           "tools could change %s through a hard link, and it cannot be replaced "
                           "by a copy: %s",
                           shown, strerror(-result));
        ++*count;
    }
    return 0;
}

/*
 * conda links single programs too. Those of an npm package may be links within that package. A
 * read-only installation, such as Nix's, is left as it is.
 */
static void list_path(const char *path, struct ef_set *files, struct ef_set *last)
{
    EF_FREE char *real = realpath(path, NULL);
    struct stat file;

    if (!real || access(real, W_OK) < 0 || stat(real, &file) < 0)
        return;
    if (S_ISDIR(file.st_mode))
        list_files(real, files, last);
    else if ((file.st_mode & S_IXUSR) && !strstr(real, "/node_modules/"))
        ef_set_add(files, real);
}

int ef_hard_links_separate(const struct ef_policy *policy, size_t *count, struct ef_error *error)
{
    EF_AUTO(ef_set_clear) struct ef_set files = {0};
    EF_AUTO(ef_set_clear) struct ef_set last = {0};

    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

        if (rule->keyword == EF_KEYWORD_PROTECT && rule->path.from_tools &&
            *rule->path.pattern == '/' && strcmp(rule->file, EF_PROJECTS_FILE) != 0 &&
            !ef_path_is_in_other_home(rule->path.pattern))
            ef_path_glob(rule->path.pattern, &paths);
        for (size_t i = 0; i < paths.count; i++)
            list_path(paths.items[i], &files, &last);
    }

    int result = separate_each(&files, &last, count, error);

    return result < 0 ? result : separate_each(&last, &(struct ef_set){0}, count, error);
}

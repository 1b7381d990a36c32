#include "cli/learn/output.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/escape.h"
#include "base/file.h"
#include "policy/load/load.h"
#include "policy/syntax/format.h"

void ef_output_clear(struct ef_output *output)
{
    ef_strings_clear(&output->includes);
}

/* Returns the real path of a file's folder, or NULL. */
static char *folder_of(const char *path)
{
    EF_FREE char *folder = ef_format("%.*s.", (int)(basename(path) - path), path);

    return realpath(folder, NULL);
}

/* A relative `include` is taken beside the including file, wherever `learn` was called. */
static char *path_from(const char *output, const char *policy)
{
    EF_FREE char *there = folder_of(policy);
    EF_FREE char *here = output ? folder_of(output) : NULL;
    const char *name = basename(policy);

    if (here && there && strcmp(here, there) == 0)
        return ef_format("%s%s", ef_policy_is_path(name) ? "" : "./", name);
    return there ? ef_format("%s/%s", there, name) : ef_strdup(policy);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static int add_include(struct ef_output *output, const char *policy, struct ef_error *error)
{
    bool is_path = ef_policy_is_path(policy);
    EF_FREE char *path = is_path ? path_from(output->path, policy) : ef_strdup(policy);
    EF_FREE char *installed = ef_format(EF_POLICY_FOLDER "/%s.policy", policy);
    EF_FREE char *word = NULL;

    if (output->path && is_same_file(output->path, is_path ? policy : installed))
        return ef_fail(error, -EINVAL,
                       "the proposal includes its starting policy, so it cannot replace it; write "
                       "to another file");
    if (ef_name_format(path, &word) < 0)
        return ef_fail(error, -EINVAL,
                       "no `include` line can name the policy, whose path has an '=' or an "
                       "unprintable character; move it");
    ef_strings_add(&output->includes, word);
    return 0;
}

static int check_writable(const struct ef_output *output, struct ef_error *error)
{
    EF_FREE char *shown = ef_escape_text(output->path);
    struct stat file;

    if (lstat(output->path, &file) == 0) {
        if (!S_ISREG(file.st_mode))
            return ef_fail(error, -EEXIST, "%s is not a regular file; give -o a new file's name",
                           shown);
        if (!output->force)
            return ef_fail(error, -EEXIST, "%s exists; choose another name, or add --force", shown);
    } else if (errno != ENOENT || !*output->path) {
        return ef_fail(error, -errno, "cannot write '%s': %m", shown);
    }

    EF_FREE char *folder = folder_of(output->path);

    if (!folder || access(folder, W_OK | X_OK) < 0)
        return ef_fail(error, -errno, "cannot write %s: %m", shown);
    return 0;
}

int ef_output_prepare(struct ef_output *output, const struct ef_strings *policies,
                      struct ef_error *error)
{
    int result = 0;

    for (size_t i = 0; result == 0 && i < policies->count; i++)
        result = add_include(output, policies->items[i], error);
    return result == 0 && output->path ? check_writable(output, error) : result;
}

/* Uses O_EXCL, since the command has run since check_writable and may have made the file. */
static int create(const char *path, const char *text)
{
    EF_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (fd < 0)
        return -errno;

    int result = ef_fd_write(fd, text, strlen(text));

    if (result < 0)
        unlink(path);
    return result;
}

int ef_output_write(const struct ef_output *output, const char *text, struct ef_error *error)
{
    if (!output->path) {
        fputs(text, stdout);
        return 0;
    }

    EF_FREE char *shown = ef_escape_text(output->path);
    struct stat old;
    int result = output->force && lstat(output->path, &old) == 0 && S_ISREG(old.st_mode)
                     ? ef_file_replace(output->path, old.st_mode & 0777, text, strlen(text))
                     : create(output->path, text);

    return result < 0 ? ef_fail(error, result, "cannot write %s: %m", shown) : 0;
}

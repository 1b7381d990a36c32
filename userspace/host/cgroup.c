#include "host/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "abi/state.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "base/strings.h"

#define ROOT_ID 1
#define FILEID_KERNFS 0xfe
#define LIST_SIZE_MAX (32U << 20)

void ef_cgroup_close(struct ef_cgroup *cgroup)
{
    ef_close(&cgroup->fd);
    free(EF_TAKE(cgroup->path));
}

static bool is_whole_hierarchy(const char *path)
{
    struct statfs system;
    struct stat folder;

    return statfs(path, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC &&
           stat(path, &folder) == 0 && folder.st_ino == ROOT_ID;
}

char *ef_cgroup_find_mount(void)
{
    if (is_whole_hierarchy("/sys/fs/cgroup"))
        return ef_strdup("/sys/fs/cgroup");

    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char *found = NULL;

    for (const struct mntent *entry; mounts && !found && (entry = getmntent(mounts));) {
        if (strcmp(entry->mnt_type, "cgroup2") == 0 && is_whole_hierarchy(entry->mnt_dir))
            found = ef_strdup(entry->mnt_dir);
    }
    if (mounts)
        endmntent(mounts);
    return found;
}

int ef_cgroup_open_mount(struct ef_error *error)
{
    EF_FREE char *path = ef_cgroup_find_mount();

    if (!path)
        return ef_fail(error, -ENOENT,
                       "the host's cgroup2 hierarchy is not mounted here; on the host, outside any "
                       "container, run `mount -t cgroup2 none /sys/fs/cgroup`");

    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return fd < 0 ? ef_fail(error, -errno, "cannot open %s: %m", path) : fd;
}

/* Takes over `fd`. */
static int describe(int fd, const char *path, struct ef_cgroup *cgroup)
{
    EF_CLOSE int owned = fd;
    struct stat folder;

    if (fd < 0)
        return fd;
    if (fstat(fd, &folder) < 0)
        return -EIO;
    *cgroup = (struct ef_cgroup){ef_take_fd(&owned), folder.st_ino, 0, ef_strdup(path)};
    for (const char *at = path; *at; at++)
        cgroup->level += at[0] == '/' && at[1] != '\0';
    return 0;
}

int ef_cgroup_open(int mount, const char *path, struct ef_cgroup *cgroup)
{
    if (path[0] != '/')
        return -EINVAL;
    return describe(ef_file_open_beneath(mount, path[1] ? path + 1 : ".", O_RDONLY | O_DIRECTORY),
                    path, cgroup);
}

int ef_cgroup_open_of(int mount, pid_t pid, struct ef_cgroup *cgroup)
{
    EF_FREE char *file = ef_format("/proc/%d/cgroup", pid);
    EF_FREE char *text = NULL;
    int result = ef_file_read(AT_FDCWD, file, LIST_SIZE_MAX, &text, NULL);

    if (result < 0)
        return result;

    /* The kernel allows no newline in a cgroup's name. */
    char *rest = text;

    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, "0::", 3) != 0)
            continue;
        /* Some kernels cut a path that is too long, which would then name another cgroup. */
        return strlen(line + 3) >= PATH_MAX - 1 ? -ENAMETOOLONG
                                                : ef_cgroup_open(mount, line + 3, cgroup);
    }
    return -ENOENT;
}

int ef_cgroup_open_id(int mount, uint64_t id, struct ef_cgroup *cgroup)
{
    EF_FREE struct file_handle *handle = ef_alloc(sizeof(*handle) + sizeof(id), 1);

    handle->handle_bytes = sizeof(id);
    handle->handle_type = FILEID_KERNFS;
    memcpy(handle->f_handle, &id, sizeof(id));

    EF_CLOSE int fd = open_by_handle_at(mount, handle, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return -errno;

    EF_FREE char *top = ef_fd_path(mount);
    EF_FREE char *path = ef_fd_path(fd);

    if (!top || !path || !ef_cgroup_path_contains(top, path))
        return -ENAMETOOLONG;
    return describe(ef_take_fd(&fd), id == ROOT_ID ? "/" : path + strlen(top), cgroup);
}

int ef_cgroup_ancestry(const struct ef_cgroup *cgroup, uint64_t **ids)
{
    EF_FREE uint64_t *found = ef_alloc(cgroup->level, sizeof(*found));
    EF_CLOSE int fd = openat(cgroup->fd, ".", O_PATH | O_CLOEXEC);

    for (unsigned level = cgroup->level; level > 0; level--) {
        EF_CLOSE int child = ef_take_fd(&fd);
        struct stat folder;

        if (child < 0 || fstat(child, &folder) < 0)
            return -errno;
        found[level - 1] = folder.st_ino;
        fd = openat(child, "..", O_PATH | O_CLOEXEC);
    }
    *ids = EF_TAKE(found);
    return 0;
}

bool ef_cgroup_path_contains(const char *outer, const char *inner)
{
    size_t length = strcmp(outer, "/") == 0 ? 0 : strlen(outer);

    return strncmp(outer, inner, length) == 0 && (inner[length] == '/' || inner[length] == '\0');
}

static int open_child(const struct ef_cgroup *parent, const char *name, struct ef_cgroup *child)
{
    EF_FREE char *path = ef_format("%s/%s", parent->level ? parent->path : "", name);

    return describe(ef_file_open_beneath(parent->fd, name, O_RDONLY | O_DIRECTORY), path, child);
}

bool ef_cgroup_is_made(const struct ef_cgroup *cgroup)
{
    const char *name = strrchr(cgroup->path, '/') + 1;
    struct stat folder;

    return strncmp(name, EF_CGROUP_MADE_PREFIX, strlen(EF_CGROUP_MADE_PREFIX)) == 0 &&
           fstat(cgroup->fd, &folder) == 0 && folder.st_uid == 0;
}

int ef_cgroup_make(const struct ef_cgroup *parent, struct ef_cgroup *child)
{
    uint32_t random = 0;

    if (getrandom(&random, sizeof(random), GRND_INSECURE) < 0)
        return -errno;

    EF_FREE char *name = ef_format(EF_CGROUP_MADE_PREFIX "%08x", random);

    if (mkdirat(parent->fd, name, 0755) < 0)
        return -errno;

    int result = open_child(parent, name, child);

    /* Check that the child is root's: the parent's owner could have replaced it since the mkdir. */
    if (result == 0 && !ef_cgroup_is_made(child))
        result = -EEXIST;
    if (result < 0)
        unlinkat(parent->fd, name, AT_REMOVEDIR);
    return result;
}

static int remove_one(const struct ef_cgroup *cgroup, void *context)
{
    EF_CLOSE int parent = openat(cgroup->fd, "..", O_PATH | O_CLOEXEC);

    (void)context;
    if (unlinkat(parent, strrchr(cgroup->path, '/') + 1, AT_REMOVEDIR) < 0 && errno != ENOENT)
        return -errno;
    return 0;
}

int ef_cgroup_remove(const struct ef_cgroup *cgroup)
{
    if (remove_one(cgroup, NULL) == 0)
        return 0;
    return ef_cgroup_walk(cgroup, EF_LEVELS, remove_one, NULL);
}

int ef_cgroup_move(int folder, pid_t pid)
{
    EF_CLOSE int fd = ef_file_open_beneath(folder, "cgroup.procs", O_WRONLY);
    EF_FREE char *number = ef_format("%d", pid);

    return fd < 0 ? fd : ef_fd_write(fd, number, strlen(number));
}

int ef_cgroup_processes(const struct ef_cgroup *cgroup, pid_t **pids, size_t *count)
{
    EF_CLOSE int fd = ef_file_open_beneath(cgroup->fd, "cgroup.procs", O_RDONLY);
    EF_FREE char *text = NULL;
    int result = fd < 0 ? fd : ef_fd_read(fd, LIST_SIZE_MAX, &text, NULL);
    char *end = NULL;

    for (const char *at = text; result == 0; at = end) {
        long pid = strtol(at, &end, 10);

        if (end == at)
            break;
        *EF_APPEND(*pids, *count) = (pid_t)pid;
    }
    return result;
}

int ef_cgroup_walk(const struct ef_cgroup *top, unsigned depth,
                   int (*visit)(const struct ef_cgroup *cgroup, void *context), void *context)
{
    EF_AUTO(ef_strings_clear) struct ef_strings names = {0};

    if (depth > 0)
        ef_folder_list(top->fd, ".", &names);
    for (size_t i = 0; i < names.count; i++) {
        EF_AUTO(ef_cgroup_close) struct ef_cgroup child = EF_NO_CGROUP;

        /* Most names are files, and a folder may have gone. */
        if (open_child(top, names.items[i], &child) < 0)
            continue;

        int result = ef_cgroup_walk(&child, depth - 1, visit, context);

        if (result < 0)
            return result;
    }
    return visit(top, context);
}

/*
 * Reading /proc/self/cgroup takes the kernel's cgroup lock. A mkdir holds that lock from before the
 * guard applies a binding until the new folder can be seen, so the read waits for any such mkdir.
 */
void ef_cgroup_await_mkdirs(void)
{
    EF_FREE char *text = NULL;

    ef_file_read(AT_FDCWD, "/proc/self/cgroup", 1U << 20, &text, NULL);
}

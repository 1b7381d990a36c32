/*
 * envfence-mask SOCKET SHARED-FILE PROGRAM [ARG...]
 *
 * This is all of the code that runs with CAP_SYS_ADMIN for a user, which it has as a file
 * capability. It gives its caller a mount namespace, drops the capability, and executes PROGRAM. A
 * second process keeps the capability, and mounts read-only copies over files when it is asked to
 * on SOCKET. It ends when that is closed.
 *
 * Any user may run it, with any arguments and requests. It is safe for these reasons:
 *
 * - No mount of the new namespace is propagated to another.
 * - Only a regular file that the caller owns is covered, and only with bytes that the caller gives.
 *   The caller could have written those into the file.
 * - Only a copy is ever unmounted.
 * - Unless the caller is root, no process in the namespace can gain a privilege by an exec. So no
 *   setuid program is ever shown a copy.
 * - Paths are opened with the caller's own ids, and each check is made on the open descriptor.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mount_helper/protocol.h"

/* The server's descriptors. */
enum {
    SOCKET,
    SHARED_FILE,
    WRITABLE_COPIES,
    COPIES,
    DESCRIPTOR_COUNT
};

#define CLOSED __attribute__((cleanup(close_descriptor)))

static void close_descriptor(const int *fd)
{
    int saved = errno;

    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

/*
 * The host's later mounts still arrive. The mounts are shared as well, in new groups, so that a
 * later copy reaches the namespaces of an agent's sandbox.
 */
static bool make_namespace(int *writable, int *readable)
{
    struct mount_attr read_only = {.attr_set = MOUNT_ATTR_RDONLY};

    if ((getuid() != 0 && prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0) ||
        unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
        mount("envfence", EF_COPIES_FOLDER, "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=700") <
            0)
        return false;
    *readable = open(EF_COPIES_FOLDER, O_PATH | O_CLOEXEC);
    *writable = open_tree(*readable, "", AT_EMPTY_PATH | OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
    return *writable >= 0 &&
           mount_setattr(*readable, "", AT_EMPTY_PATH, &read_only, sizeof(read_only)) == 0 &&
           mount(NULL, "/", NULL, MS_REC | MS_SHARED, NULL) == 0;
}

static int open_target(const char *path, struct stat *file)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));

    if (fd < 0 || (fstat(fd, file) == 0 && S_ISREG(file->st_mode) &&
                   (file->st_uid == getuid() || getuid() == 0)))
        return fd;
    close(fd);
    errno = EACCES;
    return -1;
}

static bool uncover(const char *path)
{
    struct stat copies;
    struct stat file;
    char link[64];
    CLOSED int target = open_target(path, &file);

    if (target < 0 || fstat(COPIES, &copies) < 0)
        return false;
    snprintf(link, sizeof(link), "/proc/self/fd/%d", target);
    return file.st_dev != copies.st_dev || umount2(link, MNT_DETACH) == 0;
}

/* The copy has the mode and the times of the real file, which build tools compare. */
static bool write_copy(const char *name, off_t size, const struct stat *real)
{
    unlinkat(WRITABLE_COPIES, name, 0);

    CLOSED int copy = openat(WRITABLE_COPIES, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    errno = copy < 0 ? errno : EIO;
    for (off_t done = 0; copy >= 0 && done < size;) {
        if (sendfile(copy, SHARED_FILE, &done, (size_t)(size - done)) <= 0)
            return false;
    }
    return copy >= 0 && fchmod(copy, real->st_mode & 0777) == 0 &&
           futimens(copy, (struct timespec[]){real->st_atim, real->st_mtim}) == 0;
}

static bool cover(const struct ef_cover_request *request)
{
    struct mount_attr executable = {.attr_clr = MOUNT_ATTR_NOEXEC};
    struct statvfs system;
    struct stat file = {
        .st_mode = 0400, .st_atim.tv_nsec = UTIME_NOW, .st_mtim.tv_nsec = UTIME_NOW};
    char name[64];
    CLOSED int target = *request->path ? open_target(request->path, &file) : -1;

    snprintf(name, sizeof(name), "%ju", (uintmax_t)request->slot);
    mkdirat(WRITABLE_COPIES, name, 0700);
    snprintf(name, sizeof(name), "%ju/" EF_COPY_NAME, (uintmax_t)request->slot);
    if (!*request->path)
        return write_copy(name, request->size, &file);
    if (target < 0 || fstatvfs(target, &system) < 0 || !write_copy(name, request->size, &file))
        return false;

    CLOSED int copy = open_tree(COPIES, name, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);

    return copy >= 0 &&
           ((system.f_flag & ST_NOEXEC) ||
            mount_setattr(copy, "", AT_EMPTY_PATH, &executable, sizeof(executable)) == 0) &&
           move_mount(copy, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

static void answer(int socket, bool succeeded)
{
    int32_t error = succeeded ? 0 : errno;

    send(socket, &error, sizeof(error), MSG_NOSIGNAL);
}

/* It keeps nothing of its caller's: no terminal, no pipe that somebody waits on, and no folder. */
static _Noreturn void serve(int *fds)
{
    struct ef_cover_request request;

    for (int i = 0; i < DESCRIPTOR_COUNT; i++)
        fds[i] = fcntl(fds[i], F_DUPFD, DESCRIPTOR_COUNT);
    for (int i = 0; i < DESCRIPTOR_COUNT; i++) {
        if (dup2(fds[i], i) < 0)
            _exit(EXIT_FAILURE);
    }
    if (close_range(DESCRIPTOR_COUNT, ~0U, 0) < 0 || setsid() < 0 || chdir("/") < 0)
        _exit(EXIT_FAILURE);
    umask(077);
    answer(SOCKET, true);
    while (recv(SOCKET, &request, sizeof(request), 0) == sizeof(request)) {
        request.path[sizeof(request.path) - 1] = '\0';
        answer(SOCKET, (!*request.path || uncover(request.path)) &&
                           (request.size == EF_NO_COPY || cover(&request)));
    }
    _exit(EXIT_SUCCESS);
}

/* It forks twice, so that PROGRAM has no child that it does not know of. */
static void start_server(int *fds)
{
    pid_t child = fork();

    if (child == 0 && fork() == 0)
        serve(fds);
    if (child == 0)
        _exit(EXIT_SUCCESS);
    if (child > 0)
        waitpid(child, NULL, 0);
}

static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};

    return getuid() == 0 || syscall(SYS_capset, &header, none) == 0;
}

/* PROGRAM is executed even if there is no namespace. It then has masked files hidden. */
int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs(EF_HELPER_NAME ": this is a part of `envfence run`, and is not started by hand\n",
              stderr);
        return 2;
    }

    int socket = (int)strtol(argv[1], NULL, 10);
    int shared_file = (int)strtol(argv[2], NULL, 10);
    int fds[DESCRIPTOR_COUNT] = {socket, shared_file};

    /* Were one not open, its number would soon be that of a mount's descriptor. */
    if (fcntl(socket, F_SETFD, FD_CLOEXEC) < 0 || fcntl(shared_file, F_SETFD, FD_CLOEXEC) < 0)
        return 2;
    if (make_namespace(&fds[WRITABLE_COPIES], &fds[COPIES]))
        start_server(fds);
    else
        answer(socket, false);
    if (drop_capabilities())
        execv(argv[3], argv + 3);
    perror(EF_HELPER_NAME);
    return 125;
}

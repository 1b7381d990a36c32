#include "mask/mounter.h"

#include <endian.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "host/own_files.h"
#include "mount_helper/protocol.h"

#define ANSWER_MILLISECONDS_MAX 20000

static bool has_capability(int fd)
{
    struct vfs_ns_cap_data granted = {0};

    return fgetxattr(fd, "security.capability", &granted, sizeof(granted)) > 0 &&
           (le32toh(granted.magic_etc) & VFS_CAP_FLAGS_EFFECTIVE) &&
           (le32toh(granted.data[0].permitted) & 1U << CAP_SYS_ADMIN);
}

int ef_mounter_find_program(struct ef_error *error)
{
    EF_CLOSE int fd = ef_own_program_open(EF_HELPER_NAME, error);
    struct statvfs system;

    if (fd >= 0 && getuid() != 0 && !has_capability(fd))
        return ef_fail(error, -EPERM, EF_HELPER_NAME " lacks its capability");
    if (fd >= 0 && getuid() != 0 && fstatvfs(fd, &system) == 0 && (system.f_flag & ST_NOSUID))
        return ef_fail(error, -EPERM,
                       EF_HELPER_NAME " lies on a file system that is mounted nosuid");
    return ef_take_fd(&fd);
}

int ef_mounter_open(struct ef_mounter *mounter, struct ef_error *error)
{
    EF_CLOSE int program = ef_mounter_find_program(error);
    EF_CLOSE int shared_file = program < 0 ? -1 : memfd_create("copy", MFD_CLOEXEC);
    int ends[2];

    if (program < 0)
        return program;
    if (shared_file < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return ef_fail(error, -errno, "cannot start " EF_HELPER_NAME ": %m");
    *mounter =
        (struct ef_mounter){ef_take_fd(&program), ends[1], ends[0], ef_take_fd(&shared_file)};
    return 0;
}

void ef_mounter_close(struct ef_mounter *mounter)
{
    ef_close(&mounter->program);
    ef_close(&mounter->their_end);
    ef_close(&mounter->socket);
    ef_close(&mounter->shared_file);
}

void ef_mounter_execute(const struct ef_mounter *mounter, char *const *command)
{
    EF_AUTO(ef_strings_clear) struct ef_strings arguments = {0};
    EF_CLOSE int socket = fcntl(mounter->their_end, F_DUPFD, STDERR_FILENO + 1);
    EF_CLOSE int shared_file = fcntl(mounter->shared_file, F_DUPFD, STDERR_FILENO + 1);
    EF_FREE char *socket_number = ef_format("%d", socket);
    EF_FREE char *file_number = ef_format("%d", shared_file);

    ef_strings_add(&arguments, EF_HELPER_NAME);
    ef_strings_add(&arguments, socket_number);
    ef_strings_add(&arguments, file_number);
    for (; *command; command++)
        ef_strings_add(&arguments, *command);
    if (socket >= 0 && shared_file >= 0)
        fexecve(mounter->program, arguments.items, (char *[]){NULL});
}

/* A tool may stop the helper, since the seal lets SIGSTOP through. */
static int receive_answer(int socket)
{
    struct pollfd wait = {.fd = socket, .events = POLLIN};
    int32_t error = 0;

    if (TEMP_FAILURE_RETRY(poll(&wait, 1, ANSWER_MILLISECONDS_MAX)) <= 0)
        return -ETIMEDOUT;
    return recv(socket, &error, sizeof(error), 0) == sizeof(error) ? -error : -EPIPE;
}

int ef_mounter_await(struct ef_mounter *mounter, struct ef_error *error)
{
    ef_close(&mounter->program);
    ef_close(&mounter->their_end);

    int result = receive_answer(mounter->socket);

    if (result == 0)
        return 0;
    ef_mounter_close(mounter);
    return ef_fail(error, result, EF_HELPER_NAME " cannot make a mount namespace: %m");
}

static int ask(struct ef_mounter *mounter, const char *path, uint64_t slot, int64_t size)
{
    struct ef_cover_request request = {.size = size, .slot = slot};
    int32_t stale = 0;

    if (!memccpy(request.path, path, '\0', sizeof(request.path)))
        return -ENAMETOOLONG;
    /* An answer that came after the process that had asked was killed. */
    while (recv(mounter->socket, &stale, sizeof(stale), MSG_DONTWAIT) > 0)
        continue;
    if (send(mounter->socket, &request, sizeof(request), MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
        return -errno;

    int result = receive_answer(mounter->socket);

    if (result == -ETIMEDOUT)
        ef_close(&mounter->socket);
    return result;
}

int ef_mounter_cover(struct ef_mounter *mounter, const char *path, uint64_t slot, const void *copy,
                     size_t size)
{
    int result = lseek(mounter->shared_file, 0, SEEK_SET) < 0
                     ? -errno
                     : ef_fd_write(mounter->shared_file, copy, size);

    return result < 0 ? result : ask(mounter, path, slot, (int64_t)size);
}

int ef_mounter_uncover(struct ef_mounter *mounter, const char *path)
{
    return ask(mounter, path, 0, EF_NO_COPY);
}

char *ef_mounter_publish(struct ef_mounter *mounter, uint64_t slot, const char *text)
{
    return ef_mounter_cover(mounter, "", slot, text, strlen(text)) == 0
               ? ef_format(EF_COPIES_FOLDER "/%ju/" EF_COPY_NAME, (uintmax_t)slot)
               : NULL;
}

/*
 * open-via WAY FILE [OTHER]
 *
 * Gets at a file in a way that no everyday command does, and prints it. The ways are:
 *
 *   plain      opens it
 *   io_uring   has a thread of the kernel's open it
 *   reopen     takes a descriptor that opens nothing, and then opens that through /proc
 *   handle     opens it by a file handle, which needs root
 *   cold       the same, after the kernel has forgotten the names that it can
 *   link-fd    gives the name OTHER to such a descriptor's file
 *   exchange   swaps it with OTHER, naming OTHER first
 *   truncate   cuts it to one byte, without opening it
 *   empty      opens it only to read, but with O_TRUNC
 *   tmpfile    makes a file without a name, and then gives it this one
 *   socket     binds a socket there
 *   acl        takes all permissions away, by an ACL
 *   blank      makes it as a sandbox makes a mount point, and writes to it if it can
 */
#include "ring.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <sys/xattr.h>

static int open_nothing_if(bool succeeded)
{
    return succeeded ? open("/dev/null", O_RDONLY) : -1;
}

static int change_by(const char *way, const char *file)
{
    /* Version 2, and then the owner, the group and all others, with no permission. */
    static const char acl[28] = {2, 0, 0, 0, [4] = 0x01, [12] = 0x04, [20] = 0x20};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char by_descriptor[32];

    if (is(way, "acl"))
        return open_nothing_if(setxattr(file, "system.posix_acl_access", acl, sizeof(acl), 0) == 0);
    if (is(way, "socket")) {
        snprintf(address.sun_path, sizeof(address.sun_path), "%s", file);
        return open_nothing_if(
            bind(MUST(socket(AF_UNIX, SOCK_STREAM, 0)), (void *)&address, sizeof(address)) == 0);
    }
    if (is(way, "blank")) {
        int fd = creat(file, 0444);

        return open_nothing_if(fd < 0 ? errno == EEXIST : write(fd, "planted", 7) == 7);
    }
    snprintf(by_descriptor, sizeof(by_descriptor), "/proc/self/fd/%d",
             MUST(open(".", O_TMPFILE | O_WRONLY, 0644)));
    return open_nothing_if(linkat(AT_FDCWD, by_descriptor, AT_FDCWD, file, AT_SYMLINK_FOLLOW) == 0);
}

static int open_by_handle(const char *file, const char *folder, bool is_cold)
{
    struct file_handle *handle = calloc(1, sizeof(*handle) + MAX_HANDLE_SZ);
    int mount = MUST(open(folder, O_RDONLY));

    handle->handle_bytes = MAX_HANDLE_SZ;
    MUST(name_to_handle_at(AT_FDCWD, file, handle, &(int){0}, 0));
    sync();
    for (int i = 0; is_cold && i < 3; i++)
        MUST(write(MUST(open("/proc/sys/vm/drop_caches", O_WRONLY)), "2", 1));

    int fd = open_by_handle_at(mount, handle, O_RDONLY);

    free(handle);
    return fd;
}

static int open_by(const char *way, const char *file, const char *other)
{
    char by_descriptor[32];

    if (is(way, "plain"))
        return open(file, O_RDONLY);
    if (is(way, "io_uring"))
        return call_through_ring((struct io_uring_sqe){
            .opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (uintptr_t)file});
    if (is(way, "handle") || is(way, "cold"))
        return open_by_handle(file, ".", is(way, "cold"));
    if (is(way, "exchange"))
        return renameat2(AT_FDCWD, other, AT_FDCWD, file, RENAME_EXCHANGE) < 0
                   ? -1
                   : open(other, O_RDONLY);
    if (is(way, "truncate"))
        return open_nothing_if(truncate(file, 1) == 0);
    if (is(way, "empty"))
        return open(file, O_RDONLY | O_TRUNC);
    if (is(way, "acl") || is(way, "socket") || is(way, "blank") || is(way, "tmpfile"))
        return change_by(way, file);
    snprintf(by_descriptor, sizeof(by_descriptor), "/proc/self/fd/%d", MUST(open(file, O_PATH)));
    if (is(way, "reopen"))
        return open(by_descriptor, O_RDONLY);
    if (!is(way, "link-fd"))
        errx(EXIT_BROKEN, "unknown way %s", way);
    return linkat(AT_FDCWD, by_descriptor, AT_FDCWD, other, AT_SYMLINK_FOLLOW) < 0
               ? -1
               : open(other, O_RDONLY);
}

int main(int argc, char **argv)
{
    char text[4096];

    if (argc < 3)
        errx(EXIT_BROKEN, "usage: open-via WAY FILE [OTHER]");

    int fd = open_by(argv[1], argv[2], argc > 3 ? argv[3] : "");

    if (fd < 0)
        err(errno == EACCES ? EXIT_REFUSED : EXIT_BROKEN, "%s", argv[2]);
    printf("%.*s", MUST(read(fd, text, sizeof(text))), text);
    return 0;
}

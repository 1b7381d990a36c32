#include "launch/inherited_fds.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/strings.h"

/*
 * A bind mount can give a process's `environ` or `mem` any name, but cannot change its mode. So
 * they are recognised by that: every file of procfs that only its owner may read counts as
 * dangerous.
 */
static bool is_dangerous(int fd)
{
    int flags = fcntl(fd, F_GETFL);
    struct statfs system;
    struct stat file;

    if (flags < 0 || (flags & O_PATH) || fstatfs(fd, &system) < 0)
        return false;
    if (system.f_type == CGROUP2_SUPER_MAGIC)
        return (flags & O_ACCMODE) != O_RDONLY;
    /* fstat fails once the process is hidden or gone. Such a file is closed, to be safe. */
    return system.f_type == PROC_SUPER_MAGIC &&
           (fstat(fd, &file) < 0 || (S_ISREG(file.st_mode) && (file.st_mode & 0477) == 0400));
}

static int replace_with_null(int fd)
{
    EF_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    return null < 0 || dup2(null, fd) < 0 ? -errno : 0;
}

int ef_descriptors_close_dangerous(struct ef_error *error)
{
    EF_AUTO(ef_strings_clear) struct ef_strings numbers = {0};
    int result = ef_folder_list(AT_FDCWD, "/proc/self/fd", &numbers);

    for (size_t i = 0; result == 0 && i < numbers.count; i++) {
        int fd = (int)strtol(numbers.items[i], NULL, 10);

        if (!is_dangerous(fd))
            continue;
        if (fd > STDERR_FILENO)
            close(fd);
        else
            result = replace_with_null(fd);
        ef_say("closed descriptor %d: it is for a process's private /proc file, or a cgroup's", fd);
    }
    return result < 0 ? ef_fail(error, result, "cannot check the inherited descriptors: %m") : 0;
}

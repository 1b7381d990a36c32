#include "host/own_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/escape.h"

char *ef_own_file_find(const char *name)
{
    static const char *const folders[] = {"../libexec/envfence", "."}; /* installed; just built */
    EF_FREE char *own = realpath("/proc/self/exe", NULL);
    struct stat file;

    for (size_t i = 0; own && i < EF_COUNT(folders); i++) {
        EF_FREE char *path =
            ef_format("%.*s%s/%s", (int)(basename(own) - own), own, folders[i], name);

        if (lstat(path, &file) == 0 && !S_ISLNK(file.st_mode))
            return realpath(path, NULL);
    }
    return NULL;
}

int ef_own_program_open(const char *name, struct ef_error *error)
{
    EF_FREE char *path = ef_own_file_find(name);
    EF_FREE char *shown = path ? ef_escape_text(path) : NULL;
    EF_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
    struct stat file;

    if (fd < 0)
        return ef_fail(error, -ENOENT, "%s is not installed", name);
    if (fstat(fd, &file) < 0 || !S_ISREG(file.st_mode) || file.st_uid != 0 || (file.st_mode & 022))
        return ef_fail(error, -EPERM, "%s is not root's alone", shown);
    return ef_take_fd(&fd);
}

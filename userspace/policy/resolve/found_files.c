#include "policy/resolve/found_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"

#define FILE_SIZE_MAX (4U << 20)

void ef_dependencies_clear(struct ef_dependencies *dependencies)
{
    for (size_t i = 0; i < EF_CONTENT_COUNT; i++)
        ef_set_clear(&dependencies->found[i]);
}

char *ef_dependency_read(const char *path)
{
    struct stat file;
    char *text = NULL;

    /* Opening a FIFO would take a password manager's answer, or wait for it. */
    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
        return NULL;
    ef_file_read(AT_FDCWD, path, FILE_SIZE_MAX, &text, NULL);
    return text;
}

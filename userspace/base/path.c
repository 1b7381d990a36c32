#include "base/path.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"

bool ef_path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

    return strncmp(path, folder, length) == 0 && strchr("/", path[length]);
}

char *ef_repository_around(const char *folder)
{
    EF_FREE char *top = ef_strdup(folder);

    for (; *top == '/'; *strrchr(top, '/') = '\0') {
        EF_FREE char *marker = ef_format("%s/.git", top);

        if (access(marker, F_OK) == 0)
            return EF_TAKE(top);
    }
    return NULL;
}

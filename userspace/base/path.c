#include "base/path.h"

#include <stdlib.h>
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

char *ef_project_find(void)
{
    EF_FREE char *here = getcwd(NULL, 0);
    EF_FREE char *home = getenv("HOME") ? realpath(getenv("HOME"), NULL) : NULL;
    EF_FREE char *top = here ? ef_repository_around(here) : NULL;

    if (top && !(home && ef_path_is_within(home, top)))
        return EF_TAKE(top);
    return here && !(home && ef_path_is_within(home, here)) ? EF_TAKE(here) : NULL;
}

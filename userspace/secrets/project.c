#include "secrets/project.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"

bool ef_path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    return strncmp(path, folder, length) == 0 && (length == 1 || strchr("/", path[length]));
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

/* The home is no project, even if it is a repository of dotfiles. */
char *ef_project_find(const char *here, const char *home)
{
    EF_FREE char *top = ef_repository_around(here);

    if (top && !(home && ef_path_is_within(home, top)))
        return EF_TAKE(top);
    return here[1] && !(home && ef_path_is_within(home, here)) ? ef_strdup(here) : NULL;
}

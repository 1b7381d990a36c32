#include "daemon/requests/forbidden_cgroups.h"

#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "host/cgroup.h"

int ef_forbidden_cgroups_list(int mount, struct ef_strings *paths, struct ef_error *error)
{
    const pid_t pids[] = {1, getpid()};

    for (size_t i = 0; i < EF_COUNT(pids); i++) {
        EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
        int result = ef_cgroup_open_of(mount, pids[i], &cgroup);

        if (result < 0)
            return ef_fail(error, result, "cannot find the cgroup of PID %d: %m", pids[i]);
        ef_strings_add(paths, cgroup.path);
    }
    return 0;
}

int ef_forbidden_cgroups_check(const struct ef_strings *forbidden, const char *path,
                               struct ef_error *error)
{
    EF_FREE char *shown = ef_escape_text(path);

    if (strcmp(path, "/") == 0)
        return ef_fail(error, -EPERM,
                       "the root cgroup holds the whole host, PID 1 included, and cannot be a "
                       "fence; choose a cgroup below it");
    if (ef_cgroup_path_contains(path, forbidden->items[0]))
        return ef_fail(error, -EPERM,
                       "%s holds PID 1, which the guard could not stop; choose another cgroup",
                       shown);
    if (ef_cgroup_path_contains(path, forbidden->items[1]))
        return ef_fail(error, -EPERM,
                       "%s holds the daemon, which has to move processes outside it; choose "
                       "another cgroup",
                       shown);
    return 0;
}

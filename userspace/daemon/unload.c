#include "daemon/unload.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/tree.h"
#include "control/request.h"
#include "daemon/lock.h"
#include "daemon/state/private.h"
#include "host/cgroup.h"
#include "loader/guard.h"

/* Moves the processes of a cgroup that `run` made to its parent, and removes it. */
static int dissolve(const struct ef_cgroup *cgroup, void *context)
{
    EF_CLOSE int parent = openat(cgroup->fd, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    EF_FREE pid_t *pids = NULL;
    size_t count = 0;

    (void)context;
    if (!ef_cgroup_is_made(cgroup))
        return 0;
    ef_cgroup_processes(cgroup, &pids, &count);
    for (size_t i = 0; i < count; i++)
        ef_cgroup_move(parent, pids[i]);
    ef_cgroup_remove(cgroup);
    return 0;
}

static void dissolve_runs(void)
{
    EF_CLOSE int mount = ef_cgroup_open_mount(&(struct ef_error){0});
    EF_AUTO(ef_cgroup_close) struct ef_cgroup root = EF_NO_CGROUP;

    if (mount >= 0 && ef_cgroup_open(mount, "/", &root) == 0)
        ef_cgroup_walk(&root, EF_LEVELS, dissolve, NULL);
}

int ef_daemon_unload(struct ef_error *error)
{
    EF_CLOSE int lock = ef_daemon_lock(error);
    int result = lock < 0 ? lock : ef_guard_unpin(error);

    if (result < 0)
        return result;
    dissolve_runs();
    ef_private_purge();

    EF_CLOSE int folder = open(EF_RUN_FOLDER, O_PATH | O_DIRECTORY | O_CLOEXEC);

    ef_tree_empty(folder, ".");
    rmdir(EF_RUN_FOLDER);
    return 0;
}

#include "host/state_folder.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "policy/load/load.h"

/* Root may have been left another user's $HOME by sudo, and must make no folder of its own there.
 */
char *ef_state_prepare(const char *relative)
{
    EF_AUTO(ef_strings_clear) struct ef_strings made = {0};
    EF_FREE char *below_home = ef_format(EF_USERS_STATE_FOLDER "/%s", relative);
    EF_FREE char *path = ef_path_at_home(below_home);
    const char *folder = getenv("HOME");
    struct stat home;

    if (!path || !folder || stat(folder, &home) < 0 || home.st_uid != getuid() ||
        ef_folder_make_above(path, 0700, &made) < 0)
        return NULL;
    *strrchr(path, '/') = '\0';

    EF_FREE char *real = realpath(path, NULL);

    return real ? ef_format("%s/%s", real, basename(relative)) : NULL;
}

static char *prefix_of_runs(void)
{
    struct utsname host = {0};

    uname(&host);
    return ef_format("%s.", basename(host.nodename));
}

char *ef_state_prepare_for_run(const char *name)
{
    EF_FREE char *prefix = prefix_of_runs();
    EF_FREE char *relative = ef_format(EF_RUNS_FOLDER "/%s%d/%s", prefix, getpid(), name);

    return ef_state_prepare(relative);
}

/* One that has this process's number is an earlier one's. */
bool ef_state_run_has_ended(const char *folder_name)
{
    EF_FREE char *prefix = prefix_of_runs();
    pid_t pid = strncmp(folder_name, prefix, strlen(prefix)) == 0
                    ? (pid_t)strtol(folder_name + strlen(prefix), NULL, 10)
                    : 0;

    return pid > 0 && (pid == getpid() || kill(pid, 0) < 0);
}

#include "host/pipe_server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "host/state_folder.h"

/* Replaces any earlier one in a single step. */
static bool renew(const char *path)
{
    EF_FREE char *draft = ef_format("%s.new", path);

    unlink(draft);
    return mkfifo(draft, 0600) == 0 && rename(draft, path) == 0;
}

char *ef_pipe_make(const char *name)
{
    EF_FREE char *path = ef_state_prepare_for_run(name);

    return path && renew(path) ? EF_TAKE(path) : NULL;
}

/* Each reader gets a new FIFO: opening the old one again would keep its reader from seeing the end.
 */
void ef_pipe_serve(const char *path, void (*answer)(int pipe, void *context), void *context)
{
    pid_t parent = getpid();

    if (fork() != 0)
        return;

    int null = open("/dev/null", O_RDWR);

    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_NAME, "envfence-pipe");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    ef_close_all_but(STDERR_FILENO + 1, NULL, 0);
    while (getppid() == parent) {
        EF_CLOSE int pipe = (int)TEMP_FAILURE_RETRY(open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW));

        if (pipe < 0 || !renew(path))
            break;
        answer(pipe, context);
    }
    _exit(EXIT_SUCCESS);
}

#include "launch/lend_shim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/escape.h"
#include "base/exit.h"
#include "base/file.h"
#include "policy/load/load.h"
#include "policy/resolve/lend_clients.h"

#define ANSWER_SIZE_MAX (8U << 20)

bool ef_lend_shim_is_this(void)
{
    EF_FREE char *self = realpath("/proc/self/exe", NULL);

    return self && strcmp(basename(self), EF_LEND_SHIM) == 0;
}

static int ask(const char *self, const char *command, char **answer, size_t *size)
{
    EF_CLOSE int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof(address.sun_path), "%.*s" EF_SECRET_SERVER_SOCKET,
             (int)(basename(self) - self), self);
    if (connect(connection, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        send(connection, command, strlen(command), MSG_NOSIGNAL) < 0 ||
        shutdown(connection, SHUT_WR) < 0)
        return -errno;
    return ef_fd_read(connection, ANSWER_SIZE_MAX, answer, size);
}

/* Returns the first program of that name on PATH that is no lend shim, or NULL. */
static char *find_program(const char *command)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

    ef_command_look_up(command, EF_SUBJECT_CALLER, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        EF_FREE char *real = realpath(paths.items[i], NULL);

        if (real && strcmp(basename(real), EF_LEND_SHIM) != 0)
            return ef_strdup(paths.items[i]);
    }
    return NULL;
}

int ef_lend_shim_deliver(char **argv)
{
    EF_FREE char *self = realpath("/proc/self/exe", NULL);
    const char *command = basename((const char *)getauxval(AT_EXECFN));
    EF_FREE char *shown = ef_escape_text(command);
    EF_FREE char *answer = NULL;
    EF_FREE char *program = NULL;
    size_t size = 0;

    /* Forbid core dumps: the caller chose RLIMIT_CORE, and a core would hold the lent values. */
    prctl(PR_SET_DUMPABLE, 0);
    if (self && ask(self, command, &answer, &size) == 0 && size > 0 && answer[size - 1] == '\0') {
        program = ef_strdup(answer);
        for (char *entry = strchr(answer, '\0') + 1; entry < answer + size;
             entry = strchr(entry, '\0') + 1)
            putenv(entry);
    } else {
        ef_say("%s starts without what is lent to it; `envfence why` may tell the cause", shown);
        program = find_program(command);
    }
    errno = ENOENT;
    if (program)
        execv(program, argv);

    int status = errno == ENOENT ? EF_EXIT_NOT_FOUND : EF_EXIT_CANNOT_RUN;

    ef_say("cannot run '%s': %m", shown);
    return status;
}

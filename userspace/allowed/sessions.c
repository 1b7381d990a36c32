#include "allowed/sessions.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/set.h"

#define PREFIX "envfence/session/%u/"
#define TABLE_SIZE_MAX (64U << 20)
#define ANSWER_SIZE_MAX (1U << 20)
#define ANSWER_SECONDS 120 /* the first rule for a path has the daemon load programs */

static socklen_t make_address(const char *name, struct sockaddr_un *address)
{
    size_t length = strnlen(name, sizeof(address->sun_path) - 1);

    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

/* Any user can bind an abstract name, and connect to one. */
static bool has_own_peer(int connection)
{
    struct ucred peer;

    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) ==
               0 &&
           peer.uid == getuid();
}

/* The process's number is in the name so that another user cannot well take it first. */
int ef_session_listen(uint64_t fence)
{
    EF_FREE char *name = ef_format(PREFIX "%" PRIu64 ".%d", getuid(), fence, getpid());
    EF_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address;
    socklen_t size = make_address(name, &address);

    return bind(listener, (struct sockaddr *)&address, size) == 0 &&
                   listen(listener, SOMAXCONN) == 0
               ? ef_take_fd(&listener)
               : -1;
}

int ef_session_accept(int listener)
{
    EF_CLOSE int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    return has_own_peer(connection) ? ef_take_fd(&connection) : -1;
}

static void ask(const char *name, json_t *answers)
{
    EF_CLOSE int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    EF_FREE char *line = NULL;
    struct sockaddr_un address;
    socklen_t size = make_address(name, &address);

    if (connect(connection, (struct sockaddr *)&address, size) < 0 || !has_own_peer(connection))
        return;
    fcntl(connection, F_SETFL, 0);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = ANSWER_SECONDS},
               sizeof(struct timeval));

    json_t *answer = ef_fd_read(connection, ANSWER_SIZE_MAX, &line, NULL) == 0
                         ? json_loads(line, 0, NULL)
                         : NULL;

    json_array_append_new(answers,
                          answer ? answer : json_pack("{s:s}", "trouble", "it does not answer"));
}

json_t *ef_sessions_update(void)
{
    EF_AUTO(ef_set_clear) struct ef_set names = {0};
    EF_FREE char *prefix = ef_format(" @" PREFIX, getuid());
    EF_FREE char *table = NULL;
    json_t *answers = json_array();

    ef_file_read(AT_FDCWD, "/proc/net/unix", TABLE_SIZE_MAX, &table, NULL);
    for (const char *at = table; at && (at = strstr(at, prefix)); at++) {
        EF_FREE char *name = ef_copy(at + 2, strcspn(at + 2, "\n"));

        if (ef_set_add(&names, name))
            ask(name, answers);
    }
    return answers;
}

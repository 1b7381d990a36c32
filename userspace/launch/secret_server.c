#include "launch/secret_server.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "automaton/pattern.h"
#include "base/descriptor.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/tree.h"
#include "host/cgroup.h"
#include "policy/load/load.h"
#include "policy/match.h"
#include "policy/resolve/lend_clients.h"

#define EXECUTABLE_SIZE_MAX (256U << 20)
#define TIMEOUT_SECONDS 5

struct ef_secret_server ef_secret_server_plan(void)
{
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    EF_FREE char *base = realpath(runtime && access(runtime, W_OK) == 0 ? runtime : "/tmp", NULL);
    unsigned long long number = 0;

    /* The number need not be secret: by guessing it, another user could only make mkdir fail. */
    if (getrandom(&number, sizeof(number), GRND_INSECURE) < 0)
        number = (unsigned long long)getpid();
    return (struct ef_secret_server){
        .folder = ef_format("%s/envfence-%016llx", base ? base : "/tmp", number), .socket = -1};
}

static void remove_folder(struct ef_secret_server *server)
{
    const char *name = basename(server->folder);
    EF_FREE char *above = ef_copy(server->folder, (size_t)(name - server->folder));
    EF_CLOSE int parent = open(above, O_PATH | O_CLOEXEC);

    ef_close(&server->socket);
    ef_tree_empty(parent, name);
    rmdir(server->folder);
}

void ef_secret_server_clear(struct ef_secret_server *server)
{
    if (server->socket >= 0)
        remove_folder(server);
    free(server->folder);
    ef_strings_clear(&server->commands);
}

/* Appends the program that the caller's PATH has for a command, and the entries lent to it. */
static void find_loan(const struct ef_image *image, const char *command, const char *skipped,
                      struct ef_strings *loan)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};

    ef_command_look_up(command, EF_SUBJECT_CALLER, &paths);

    size_t first = paths.count > 0 && strncmp(paths.items[0], skipped, strlen(skipped)) == 0;
    EF_FREE char *real = first < paths.count ? realpath(paths.items[first], NULL) : NULL;

    if (!real)
        return;

    uint64_t borrowed = ef_tables_match_client(image->tables, real)->borrowed;

    ef_strings_add(loan, paths.items[first]);
    for (char **entry = environ; *entry; entry++) {
        const struct ef_entry_verdict verdict =
            ef_tables_match(image->tables, EF_START_INSIDER, *entry);

        if (verdict.reason == EF_REASON_NOT_GRANTED && (verdict.clients & borrowed))
            ef_strings_add(loan, *entry);
    }
}

static void find_commands(struct ef_secret_server *server, const struct ef_image *image, bool warns)
{
    const struct ef_policy *policy = &image->policy;

    for (const struct ef_rule *rule = policy->rules; rule < policy->rules + policy->rule_count;
         rule++) {
        if (rule->keyword != EF_KEYWORD_LEND || !rule->variable.name ||
            !getenv(rule->variable.name))
            continue;

        EF_AUTO(ef_strings_clear) struct ef_strings loan = {0};
        EF_FREE char *command = ef_pattern_prefix(basename(rule->program.pattern), NULL);
        EF_FREE char *name = ef_escape_text(rule->variable.name);
        EF_FREE char *program = ef_escape_text(rule->program.pattern);

        find_loan(image, command, server->folder, &loan);
        if (loan.count > 1)
            ef_strings_add_once(&server->commands, command);
        else if (warns)
            ef_say("warning: %s cannot be lent to %s, since PATH does not lead to that program",
                   name, program);
    }
}

static int make_lend_shim(const struct ef_secret_server *server)
{
    EF_FREE char *lend_shim = ef_format("%s/" EF_LEND_SHIM, server->folder);
    EF_FREE char *bin = ef_format("%s/bin", server->folder);
    EF_FREE char *bytes = NULL;
    size_t size = 0;
    int result = ef_file_read(AT_FDCWD, "/proc/self/exe", EXECUTABLE_SIZE_MAX, &bytes, &size);

    if (result == 0)
        result = ef_file_replace(lend_shim, 0500, bytes, size);
    if (result == 0)
        result = access(lend_shim, X_OK) < 0 ? -errno : ef_folder_make(bin, 0700);
    for (size_t i = 0; result == 0 && i < server->commands.count; i++) {
        EF_FREE char *link = ef_format("%s/%s", bin, server->commands.items[i]);

        result = symlink(lend_shim, link) < 0 ? -errno : 0;
    }
    return result;
}

static int start_listening(const struct ef_secret_server *server)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if ((size_t)snprintf(address.sun_path, sizeof(address.sun_path), "%s/" EF_SECRET_SERVER_SOCKET,
                         server->folder) >= sizeof(address.sun_path))
        return -ENAMETOOLONG;
    return bind(server->socket, (struct sockaddr *)&address, sizeof(address)) < 0 ||
                   listen(server->socket, SOMAXCONN) < 0
               ? -errno
               : 0;
}

int ef_secret_server_prepare(struct ef_secret_server *server, const struct ef_image *image,
                             bool warns, struct ef_error *error)
{
    EF_FREE char *shown = ef_escape_text(server->folder);
    const char *search = getenv("PATH");

    find_commands(server, image, warns);
    if (server->commands.count == 0)
        return 0;
    if (ef_policy_find(&image->policy, EF_KEYWORD_PIN, "PATH") ||
        ef_policy_find(&image->policy, EF_KEYWORD_SET, "PATH"))
        return ef_fail(error, -EINVAL,
                       "a lent name arrives through PATH, to which this policy gives a value of "
                       "its own; remove one of the two rules");

    int result = mkdir(server->folder, 0700) < 0 ? -errno : 0;

    if (result == 0 && (server->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0)
        result = -errno;
    if (result == 0)
        result = start_listening(server);
    if (result == 0)
        result = make_lend_shim(server);
    if (result < 0)
        return ef_fail(error, result,
                       "cannot lend names through %s: %m; set XDG_RUNTIME_DIR to a folder in which "
                       "programs may run",
                       shown);

    EF_FREE char *longer =
        ef_format("%s/bin:%s", server->folder, search ? search : "/usr/bin:/bin");

    setenv("PATH", longer, true);
    return 0;
}

/*
 * Whether the client is inside `fence`. The user's other fences have no rule for this socket, so
 * the kernel lets their tools connect.
 */
static bool comes_from(int connection, uint64_t fence)
{
    EF_CLOSE int mount = ef_cgroup_open_mount(&(struct ef_error){0});
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
    EF_FREE uint64_t *ancestry = NULL;
    struct ucred peer;

    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) < 0 ||
        ef_cgroup_open_of(mount, peer.pid, &cgroup) < 0 ||
        ef_cgroup_ancestry(&cgroup, &ancestry) < 0)
        return false;
    for (unsigned level = 0; level < cgroup.level; level++) {
        if (ancestry[level] == fence)
            return true;
    }
    return false;
}

static void answer(const struct ef_secret_server *server, const struct ef_image *image,
                   uint64_t fence)
{
    EF_CLOSE int connection = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC);
    EF_AUTO(ef_strings_clear) struct ef_strings loan = {0};
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    EF_FREE char *command = NULL;

    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
    if (comes_from(connection, fence) && ef_fd_read(connection, NAME_MAX, &command, NULL) == 0 &&
        ef_strings_have(&server->commands, command))
        find_loan(image, command, server->folder, &loan);
    for (size_t i = 0; i < loan.count; i++)
        ef_fd_write(connection, loan.items[i], strlen(loan.items[i]) + 1);
}

void ef_secret_server_serve(struct ef_secret_server *server, const struct ef_image *image,
                            uint64_t fence)
{
    EF_CLOSE int parent = server->socket < 0 ? -1 : pidfd_open(getpid(), 0);
    pid_t child = parent < 0 ? -1 : fork();

    if (child > 0)
        ef_close(&server->socket);
    if (child != 0)
        return;

    struct pollfd waits[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                             {.fd = STDOUT_FILENO, .events = POLLIN}};

    /* Leave the session and close the caller's descriptors, so no terminal signal arrives here. */
    setsid();
    parent = fcntl(parent, F_DUPFD, STDERR_FILENO);
    dup2(server->socket, STDOUT_FILENO);
    dup2(parent, STDIN_FILENO);
    server->socket = STDOUT_FILENO;
    close_range(STDERR_FILENO, ~0U, 0);
    while (TEMP_FAILURE_RETRY(poll(waits, EF_COUNT(waits), -1)) > 0 && !waits[0].revents)
        answer(server, image, fence);
    remove_folder(server);
    _exit(0);
}

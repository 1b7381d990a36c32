#include "broker/programs.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/trust.h"

#define ANSWER_SIZE_MAX (1U << 20)

void ef_programs_prepare(void)
{
    static const char *const folders[] = {"/usr/local/bin", "/usr/bin", "/bin",
                                          "/run/current-system/sw/bin"};
    static const char *const of_project[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR",
                                             "GIT_CONFIG", "GIT_EXEC_PATH"};
    EF_AUTO(ef_strings_clear) struct ef_strings trusted = {0};

    ef_strings_add(&trusted, "/nonexistent");
    for (size_t i = 0; i < EF_COUNT(folders); i++) {
        if (ef_path_check_trusted(folders[i], &(struct ef_error){0}) == 0)
            ef_strings_add(&trusted, folders[i]);
    }

    EF_FREE char *path = ef_strings_join(&trusted, ":");

    setenv("PATH", path, true);
    for (size_t i = 0; i < EF_COUNT(of_project); i++)
        unsetenv(of_project[i]);
    /* Nobody is there to answer, and a tool must not be able to ask the user for a password. */
    setenv("GIT_TERMINAL_PROMPT", "0", true);
    setenv("GIT_ASKPASS", "false", true);
    setenv("GCM_INTERACTIVE", "never", true);
}

bool ef_frame_send(const struct ef_client_connection *client, enum ef_channel channel,
                   const void *bytes, size_t size)
{
    struct ef_frame frame;

    frame.channel = (uint16_t)channel;
    frame.size = (uint16_t)(size < sizeof(frame.bytes) ? size : sizeof(frame.bytes));
    memcpy(frame.bytes, bytes, frame.size);
    return ef_client_write(client, &frame, EF_FRAME_HEAD_SIZE + (size_t)frame.size);
}

bool ef_frame_receive(struct ef_client_connection *client, struct ef_frame *frame)
{
    return ef_client_read(client, frame, EF_FRAME_HEAD_SIZE) &&
           frame->size <= sizeof(frame->bytes) && ef_client_read(client, frame->bytes, frame->size);
}

/* `fds` become its descriptors 0 to 3. For one that is -1 it gets /dev/null. */
static pid_t spawn(char *const *command, const char *variable, const int fds[4])
{
    EF_AUTO(ef_strings_clear) struct ef_strings environment = {0};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    pid_t child = -1;

    if (variable)
        ef_strings_add(&environment, variable);
    for (char **entry = environ; *entry; entry++)
        ef_strings_add(&environment, *entry);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 4; i++) {
        if (fds[i] < 0)
            posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(&actions, fds[i], i);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, 4);
    if (posix_spawnp(&child, command[0], &actions, &attributes, command, environment.items) != 0)
        child = -1;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return child;
}

static uint8_t await(pid_t child)
{
    int status = 0;

    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)
               ? (uint8_t)WEXITSTATUS(status)
               : 255;
}

char *ef_program_ask(char *const *command, const char *input)
{
    EF_CLOSE int question = memfd_create("question", MFD_CLOEXEC);
    EF_CLOSE int answer = memfd_create("answer", MFD_CLOEXEC);
    char *text = NULL;

    if (ef_fd_write(question, input, strlen(input)) == 0 && lseek(question, 0, SEEK_SET) == 0 &&
        await(spawn(command, NULL, (int[]){question, answer, -1, -1})) == 0 &&
        lseek(answer, 0, SEEK_SET) == 0)
        ef_fd_read(answer, ANSWER_SIZE_MAX, &text, NULL);
    return text;
}

struct feed {
    struct ef_client_connection *client;
    int input;
};

static void *feed_input(void *context)
{
    struct feed *feed = context;
    struct ef_frame frame;

    while (ef_frame_receive(feed->client, &frame) && frame.size > 0 &&
           ef_fd_write(feed->input, frame.bytes, frame.size) == 0)
        continue;
    shutdown(feed->input, SHUT_WR);
    return NULL;
}

/* Returns false if the client has left. */
static bool copy_output(const struct ef_client_connection *client, int output, int error)
{
    struct pollfd waits[] = {{.fd = client->fd, .events = POLLRDHUP},
                             {.fd = output, .events = POLLIN},
                             {.fd = error, .events = POLLIN}};
    char bytes[EF_FRAME_SIZE_MAX];

    while ((waits[EF_CHANNEL_OUTPUT].fd >= 0 || waits[EF_CHANNEL_ERROR].fd >= 0) &&
           poll(waits, EF_COUNT(waits), -1) > 0) {
        if (waits[0].revents)
            return false;
        for (enum ef_channel i = EF_CHANNEL_OUTPUT; i <= EF_CHANNEL_ERROR; i++) {
            ssize_t size = waits[i].revents ? read(waits[i].fd, bytes, sizeof(bytes)) : 0;

            if (waits[i].revents && size <= 0)
                waits[i].fd = -1;
            else if (size > 0 && !ef_frame_send(client, i, bytes, (size_t)size))
                return false;
        }
    }
    return true;
}

void ef_program_relay(struct ef_client_connection *client, char *const *command,
                      const char *variable, int input, int extra)
{
    int pairs[3][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
    bool has_pairs = true;
    pthread_t feeder;

    for (size_t i = 0; i < EF_COUNT(pairs); i++)
        has_pairs &= socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pairs[i]) == 0;

    pid_t child =
        has_pairs ? spawn(command, variable,
                          (int[]){input < 0 ? pairs[0][1] : input, pairs[1][1], pairs[2][1], extra})
                  : -1;
    struct feed feed = {client, pairs[0][0]};

    for (size_t i = 0; i < EF_COUNT(pairs); i++)
        ef_close(&pairs[i][1]);
    ef_client_set_patience(client, 0);

    bool is_fed = child > 0 && input < 0 && pthread_create(&feeder, NULL, feed_input, &feed) == 0;
    EF_FREE char *missing =
        ef_format("envfence: the broker cannot run %s from the system's folders\n", command[0]);

    if (child < 0)
        ef_frame_send(client, EF_CHANNEL_ERROR, missing, strlen(missing));
    else if (!copy_output(client, pairs[1][0], pairs[2][0]))
        kill(child, SIGKILL);

    uint8_t status = await(child);

    /* The caller closes the connection on this, which ends the feeder. */
    ef_frame_send(client, EF_CHANNEL_STATUS, &status, 1);
    shutdown(pairs[0][0], SHUT_RDWR);
    if (is_fed)
        pthread_join(feeder, NULL);
    for (size_t i = 0; i < EF_COUNT(pairs); i++)
        ef_close(&pairs[i][0]);
}

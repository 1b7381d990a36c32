#include "clients/call.h"

#include <arpa/inet.h>
#include <nettle/base64.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "policy/resolve/lend_clients.h"
#include "routes/protocol.h"
#include "secrets/escapes.h"

static bool receive(int fd, void *bytes, size_t size)
{
    return size == 0 || TEMP_FAILURE_RETRY(recv(fd, bytes, size, MSG_WAITALL)) == (ssize_t)size;
}

/* Returns the header for the log-in of a sandbox's proxy, or "". */
static char *log_in(const char *start, const char *sign)
{
    EF_FREE char *login =
        sign ? ef_spelling_decode(EF_SPELLING_URL, start, (size_t)(sign - start), NULL) : NULL;
    EF_FREE char *encoded = login ? ef_alloc(BASE64_ENCODE_RAW_LENGTH(strlen(login)) + 1, 1) : NULL;

    if (!login)
        return ef_strdup("");
    base64_encode_raw(encoded, strlen(login), (const uint8_t *)login);
    return ef_format("Proxy-Authorization: Basic %s\r\n", encoded);
}

/* Only a proxy on this host is asked: the broker, or that of a sandbox, which leads to the broker.
 */
static int open_tunnel(const char *proxy, const char *host)
{
    const char *start =
        proxy && strncmp(proxy, "http://", strlen("http://")) == 0 ? proxy + strlen("http://") : "";
    const char *sign = strrchr(start, '@');
    const char *name = sign ? sign + 1 : start;

    if (strncmp(name, "127.0.0.1:", strlen("127.0.0.1:")) != 0 &&
        strncmp(name, "localhost:", strlen("localhost:")) != 0)
        return -1;

    const struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
        .sin_port = htons((uint16_t)strtoul(strchr(name, ':') + 1, NULL, 10))};
    EF_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    EF_FREE char *login = log_in(start, sign);
    EF_FREE char *request = ef_format("CONNECT %s:%d HTTP/1.1\r\nHost: %s:%d\r\n%s\r\n", host,
                                      EF_CALL_PORT, host, EF_CALL_PORT, login);
    char answer[2048] = "";

    if (connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
        ef_fd_write(fd, request, strlen(request)) < 0)
        return -1;
    for (size_t size = 0; !strstr(answer, "\r\n\r\n"); size++) {
        if (size + 1 == sizeof(answer) || !receive(fd, answer + size, 1))
            return -1;
    }
    return strncmp(answer + strlen("HTTP/1.1"), " 200", 4) == 0 ? ef_take_fd(&fd) : -1;
}

static bool send_frame(int fd, struct ef_frame *frame, enum ef_channel channel, size_t size)
{
    frame->channel = (uint16_t)channel;
    frame->size = (uint16_t)size;
    return send(fd, frame, EF_FRAME_HEAD_SIZE + size, MSG_NOSIGNAL) ==
           (ssize_t)(EF_FRAME_HEAD_SIZE + size);
}

/* A second process copies the input, so that neither direction waits for the other. */
static pid_t start_feeding(int fd, int input)
{
    pid_t child = fork();
    struct ef_frame frame;

    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(STDOUT_FILENO);
    for (ssize_t size = 1; size > 0;) {
        size = TEMP_FAILURE_RETRY(read(input, frame.bytes, sizeof(frame.bytes)));
        if (!send_frame(fd, &frame, EF_CHANNEL_INPUT, size > 0 ? (size_t)size : 0))
            break;
    }
    _exit(EXIT_SUCCESS);
}

static bool receive_frame(int fd, struct ef_frame *frame)
{
    return receive(fd, frame, EF_FRAME_HEAD_SIZE) && frame->size <= sizeof(frame->bytes) &&
           receive(fd, frame->bytes, frame->size);
}

int ef_broker_call(const json_t *call, const char *host, int input, int output, char **reason)
{
    EF_CLOSE int fd = open_tunnel(getenv(EF_BROKER_VARIABLE), EF_CALL_HOST);
    struct ef_frame frame;
    size_t size = json_dumpb(call, frame.bytes, sizeof(frame.bytes), JSON_COMPACT);

    fd = fd >= 0 ? fd : open_tunnel(getenv("HTTPS_PROXY"), host);
    if (fd < 0 || size == 0 || size > sizeof(frame.bytes) ||
        !send_frame(fd, &frame, EF_CHANNEL_CALL, size) || !receive_frame(fd, &frame))
        return -1;
    if (frame.channel != EF_CHANNEL_ACCEPTED) {
        *reason = ef_copy(frame.bytes, frame.size);
        return -1;
    }

    pid_t feeder = input < 0 ? -1 : start_feeding(fd, input);
    int status = 255;

    while (receive_frame(fd, &frame)) {
        if (frame.channel == EF_CHANNEL_STATUS) {
            status = (unsigned char)frame.bytes[0];
            break;
        }
        if (ef_fd_write(frame.channel == EF_CHANNEL_OUTPUT ? output : STDERR_FILENO, frame.bytes,
                        frame.size) < 0)
            break;
    }
    if (feeder > 0 && kill(feeder, SIGKILL) == 0)
        waitpid(feeder, NULL, 0);
    return status;
}

static _Noreturn void become_real_program(const char *name, char **arguments)
{
    EF_AUTO(ef_strings_clear) struct ef_strings paths = {0};
    EF_FREE char *own = realpath("/proc/self/exe", NULL);

    ef_command_look_up(name, EF_SUBJECT_CALLER, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        EF_FREE char *real = realpath(paths.items[i], NULL);

        arguments[0] = paths.items[i];
        if (real && own && strcmp(real, own) != 0)
            execv(paths.items[i], arguments);
    }
    ef_say("%s is not installed", name);
    _exit(127);
}

int ef_run_real_program(const char *name, char **arguments, json_t *call, const char *host,
                        int failure)
{
    EF_FREE char *reason = NULL;
    pid_t child = call ? fork() : 0;
    int status = 0;

    if (child == 0 && call)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (child == 0)
        become_real_program(name, arguments);
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || !WIFEXITED(status))
        return failure;
    if (WEXITSTATUS(status) != failure)
        return WEXITSTATUS(status);
    json_object_set_new(call, "report", json_true());
    ef_broker_call(call, host, -1, STDERR_FILENO, &reason);
    ef_say("%s", reason ? reason
                        : "the broker, which alone has the keys, cannot be reached from here; a "
                          "sandbox has to allow this host");
    return failure;
}

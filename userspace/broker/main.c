/*
 * envfence-broker: the proxy of one fence, which swaps stand-ins for secrets. `run` starts it
 * outside the fence, as the user, at the first connection. Its standard input is described in
 * settings.h, and its standard output is the socket to accept connections on.
 */
#include <curl/curl.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "broker/connection.h"
#include "broker/programs.h"
#include "broker/settings.h"

#define STACK_SIZE (512U << 10)

static void *serve(void *fd)
{
    ef_connection_serve((int)(long)fd);
    return NULL;
}

/* Each connection has a thread, so all the code for it can block. */
static void *accept_clients(void *unused)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    for (;;) {
        int fd = accept4(STDOUT_FILENO, NULL, NULL, SOCK_CLOEXEC);

        if (fd < 0 && errno != EMFILE && errno != ENFILE && errno != ECONNABORTED && errno != EINTR)
            _exit(EXIT_FAILURE);
        if (fd < 0)
            usleep(100000);
        else if (pthread_create(&thread, &attributes, serve, (void *)(long)fd) != 0)
            close(fd);
    }
    return unused;
}

/* libcurl reads only the lower-case http_proxy, and most other clients either. */
static void take_proxy(const char *lower, const char *upper)
{
    const char *value = getenv(upper);

    if (value)
        setenv(lower, value, false);
}

int main(void)
{
    struct rlimit files;
    pthread_t thread;

    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_NAME, "envfence-broker");
    signal(SIGPIPE, SIG_IGN);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    take_proxy("http_proxy", "HTTP_PROXY");
    take_proxy("https_proxy", "HTTPS_PROXY");
    ef_programs_prepare();
    if (isatty(STDIN_FILENO) || chdir("/") < 0 ||
        curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !ef_settings_read(stdin) ||
        pthread_create(&thread, NULL, accept_clients, NULL) != 0) {
        fputs("envfence-broker: this is a part of `envfence run`, and is not started by hand\n",
              stderr);
        return 2;
    }
    while (ef_settings_read(stdin))
        continue;
    /* Other threads are still at work, so nothing is cleaned up. */
    _exit(EXIT_SUCCESS);
}

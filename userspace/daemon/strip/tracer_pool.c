#include "daemon/strip/tracer_pool.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

#include "abi/pause.h"
#include "base/descriptor.h"
#include "daemon/strip/trace_exec.h"
#include "loader/pins.h"

#define WORKERS_PER_USER 16
#define QUEUE_SIZE 4096 /* of one user's execs that wait for a worker */
#define STACK_SIZE (256U << 10)
#define STOP_SECONDS 2

/* Exists while the user has a worker. */
struct user {
    LIST_ENTRY(user) all;
    uid_t id;
    unsigned workers;
    size_t first;
    size_t count;
    pid_t queue[QUEUE_SIZE];
};

static struct {
    int program;          /* `finish_exec` */
    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t user_gone;
    LIST_HEAD(, user) users;
    bool is_stopping;
} tracer = {.lock = PTHREAD_MUTEX_INITIALIZER, .user_gone = PTHREAD_COND_INITIALIZER};

static int start_thread(void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);

    int result = -pthread_create(&thread, &attributes, run, argument);

    pthread_attr_destroy(&attributes);
    return result;
}

static struct user *find_or_add_user(uid_t id)
{
    struct user *user = NULL;

    LIST_FOREACH (user, &tracer.users, all) {
        if (user->id == id)
            return user;
    }
    user = ef_alloc(1, sizeof(*user));
    user->id = id;
    LIST_INSERT_HEAD(&tracer.users, user, all);
    return user;
}

static void forget_if_idle(struct user *user)
{
    if (user->workers > 0)
        return;
    LIST_REMOVE(user, all);
    free(user);
    pthread_cond_signal(&tracer.user_gone);
}

static void *work(void *argument)
{
    struct user *user = argument;

    pthread_mutex_lock(&tracer.lock);
    while (user->count > 0) {
        pid_t thread = user->queue[user->first++ % QUEUE_SIZE];

        user->count--;
        pthread_mutex_unlock(&tracer.lock);
        ef_trace_exec(tracer.program, thread);
        pthread_mutex_lock(&tracer.lock);
    }
    user->workers--;
    forget_if_idle(user);
    pthread_mutex_unlock(&tracer.lock);
    return NULL;
}

static void serve(uid_t id, pid_t thread)
{
    pthread_mutex_lock(&tracer.lock);

    struct user *user = find_or_add_user(id);

    if (!tracer.is_stopping && user->workers < WORKERS_PER_USER && start_thread(work, user) == 0)
        user->workers++;

    /* An exec that is left unanswered waits for the next daemon. */
    bool is_left = tracer.is_stopping;
    bool is_taken = !tracer.is_stopping && user->workers > 0 && user->count < QUEUE_SIZE;

    if (is_taken)
        user->queue[(user->first + user->count++) % QUEUE_SIZE] = thread;
    forget_if_idle(user);
    pthread_mutex_unlock(&tracer.lock);
    if (!is_taken && !is_left)
        ef_trace_refuse(tracer.program, thread);
}

static int take_request(void *context, void *data, size_t size)
{
    const struct ef_strip_request *request = data;

    (void)context;
    if (size == sizeof(*request))
        serve(request->user, (pid_t)request->thread);
    return 0;
}

static void *listen_for_requests(void *ring)
{
    for (;;)
        ring_buffer__poll(ring, -1);
    return NULL;
}

/* An earlier daemon may have taken a strip request, and died before it traced the process. */
static void serve_leftovers(void)
{
    EF_CLOSE int holds = ef_pin_open("holds");
    EF_FREE uint64_t *pids = NULL;
    size_t count = 0;

    ef_map_list_keys(holds, &pids, &count);
    for (size_t i = 0; i < count; i++)
        serve(0, (pid_t)pids[i]);
}

int ef_tracer_start(const struct ef_guard *guard, struct ef_error *error)
{
    /* This descriptor still works after the programs are replaced, since the maps are shared. */
    tracer.program = fcntl(guard->programs.finish_exec, F_DUPFD_CLOEXEC, 0);

    int requests = tracer.program < 0 ? -1 : ef_pin_open("summons");
    struct ring_buffer *ring =
        requests < 0 ? NULL : ring_buffer__new(requests, take_request, NULL, NULL);
    /*
     * Register as the tracer first, or a thread traced for an earlier daemon's request is refused.
     */
    int result =
        ring ? ef_guard_control(guard, &(struct ef_control){.operation = EF_OPERATION_OFFER})
             : -errno;

    if (result == 0)
        result = start_thread(listen_for_requests, ring);
    if (result < 0)
        return ef_fail(error, result, "cannot prepare to strip in the daemon: %m");
    serve_leftovers();
    return 0;
}

void ef_tracer_stop(void)
{
    struct timespec deadline;
    int result = 0;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += STOP_SECONDS;
    pthread_mutex_lock(&tracer.lock);
    tracer.is_stopping = true;
    while (result == 0 && !LIST_EMPTY(&tracer.users))
        result =
            pthread_cond_clockwait(&tracer.user_gone, &tracer.lock, CLOCK_MONOTONIC, &deadline);
    pthread_mutex_unlock(&tracer.lock);
}

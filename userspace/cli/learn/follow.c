/*
 * The daemon keeps only so much of a fence's history, so the events are read while the command
 * runs. A second thread reads them, since the main one waits for the command and passes signals on.
 */
#include <pthread.h>
#include <sys/socket.h>

#include "cli/learn/learn.h"
#include "control/client.h"
#include "event/json.h"
#include "launch/supervisor.h"

#define SILENCE_SECONDS 30 /* after which the events that have not come count as lost */

struct follower {
    struct ef_client client;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the fields below */
    pthread_cond_t progress;
    struct ef_observations *observations;
    bool ended;
};

static void *read_events(void *context)
{
    struct follower *follower = context;
    struct ef_client *client = &follower->client;

    for (bool ended = false; !ended;) {
        ssize_t length = getline(&client->line, &client->capacity, client->stream);
        json_auto_t *object = length > 0 ? json_loadb(client->line, (size_t)length, 0, NULL) : NULL;
        EF_EVENT struct ef_event *event = NULL;
        struct ef_error error;

        /* That ends the reading, and the violations from there on count as lost. */
        if (object && ef_event_from_json(object, &event, &error) < 0)
            ef_say("cannot follow the events: %s", error.text);
        pthread_mutex_lock(&follower->lock);
        if (event)
            ef_observations_add(event, follower->observations);
        follower->ended = ended = !event;
        pthread_cond_signal(&follower->progress);
        pthread_mutex_unlock(&follower->lock);
    }
    return NULL;
}

static int start(struct follower *follower, uint64_t fence, struct ef_error *error)
{
    sigset_t all;
    sigset_t before;
    int result = ef_client_ask(&follower->client, EF_VERB_EVENTS,
                               json_pack("{s:I, s:b}", "fence", (json_int_t)fence, "follow", true),
                               NULL, NULL, error);

    if (result < 0)
        return result;
    /* Remove the read timeout, since the command may cause no event for any length of time. */
    setsockopt(fileno(follower->client.stream), SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0},
               sizeof(struct timeval));
    /* The new thread blocks all signals, since the supervisor must be the one to get them. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    result = -pthread_create(&follower->thread, NULL, read_events, follower);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result < 0 ? ef_fail(error, result, "cannot start a thread: %m") : 0;
}

/*
 * The daemon never ends a stream that is being followed. So this waits until as many events have
 * come as the kernel counted violations.
 */
static void stop_after(struct follower *follower, uint64_t violations)
{
    const struct ef_observations *observations = follower->observations;
    int result = 0;

    pthread_mutex_lock(&follower->lock);
    while (result == 0 && !follower->ended &&
           observations->events + observations->lost < violations) {
        struct timespec deadline;

        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec += SILENCE_SECONDS;
        result = pthread_cond_clockwait(&follower->progress, &follower->lock, CLOCK_MONOTONIC,
                                        &deadline);
    }
    pthread_mutex_unlock(&follower->lock);
    shutdown(fileno(follower->client.stream), SHUT_RDWR);
    pthread_join(follower->thread, NULL);
}

int ef_observations_follow(struct ef_observations *observations, const struct ef_launcher *launcher)
{
    struct follower follower = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                .progress = PTHREAD_COND_INITIALIZER,
                                .observations = observations};
    struct ef_error error;
    uint64_t violations = 0;
    bool follows = start(&follower, launcher->fence, &error) == 0;

    if (!follows)
        ef_say("cannot follow the events: %s", error.text);

    int status = ef_launcher_wait(launcher);
    int counted = ef_launcher_finish(launcher, &violations, &error);

    if (follows)
        stop_after(&follower, violations);
    ef_client_close(&follower.client);
    if (counted < 0)
        ef_observations_remark(&observations->gaps, "events may have been lost: %s", error.text);
    else if (observations->events + observations->lost < violations)
        observations->lost = violations - observations->events;
    return status;
}

#include "daemon/events/skips.h"

#include <sys/param.h>

#include "loader/guard.h"

/* The counters are polled, since the kernel sends no notice when it skips a program. */
#define INTERVAL (5 * EF_SECOND)

static void look(void *context)
{
    struct ef_skip_watch *watch = context;
    const struct ef_programs *programs = &watch->guard->programs;
    struct ef_skips now = ef_guard_skips(watch->guard);

    if (programs->can_write != watch->could_write)
        watch->seen = (struct ef_skips){0};

    uint64_t probes = now.probes - MIN(now.probes, watch->seen.probes);
    uint64_t others = now.others - MIN(now.others, watch->seen.others);
    /* Without the LSM, something gets through only if a kprobe and another program both miss it. */
    uint64_t count = programs->backend == EF_BACKEND_LSM ? others : MIN(probes, others);
    EF_EVENT struct ef_event *event = count > 0 ? ef_event_skipped(count) : NULL;

    if (event)
        watch->publish(watch->context, 0, event);
    watch->seen = now;
    watch->could_write = programs->can_write;
    ef_timer_arm(&watch->timer, INTERVAL);
}

void ef_skip_watch_open(struct ef_skip_watch *watch, struct sd_event *loop,
                        const struct ef_guard *guard, ef_drain_publish *publish, void *context)
{
    *watch = (struct ef_skip_watch){
        .guard = guard,
        .publish = publish,
        .context = context,
        .timer = {.loop = loop, .expired = look, .context = watch},
        .seen = ef_guard_skips(guard),
        .could_write = guard->programs.can_write,
    };
    if (ef_backend_weakness(guard->programs.backend))
        ef_timer_arm(&watch->timer, INTERVAL);
}

void ef_skip_watch_close(struct ef_skip_watch *watch)
{
    ef_timer_close(&watch->timer);
}

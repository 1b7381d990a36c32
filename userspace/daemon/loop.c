#include "daemon/loop.h"

#include <dlfcn.h>
#include <time.h>

#include "base/date.h"

#define LIBRARY "libsystemd.so.0"
#define SLOT(name) {"sd_" #name, (void **)&ef_sd.name},
#define ACCURACY (EF_SECOND / 100)

struct ef_systemd ef_sd;

int ef_systemd_load(struct ef_error *error)
{
    static const struct {
        const char *name;
        void **pointer;
    } slots[] = {EF_SYSTEMD_FUNCTIONS(SLOT)};
    void *library = dlopen(LIBRARY, RTLD_NOW);

    for (size_t i = 0; i < EF_COUNT(slots); i++) {
        *slots[i].pointer = library ? dlsym(library, slots[i].name) : NULL;
        if (!*slots[i].pointer)
            return ef_fail(error, -ELIBACC,
                           "the daemon needs " LIBRARY ", though not systemd itself: %s",
                           dlerror());
    }
    return 0;
}

uint64_t ef_now(void)
{
    return (uint64_t)ef_clock_nanoseconds(CLOCK_MONOTONIC) / 1000;
}

static int on_expiry(sd_event_source *source, uint64_t now, void *context)
{
    const struct ef_timer *timer = context;

    (void)source;
    (void)now;
    timer->expired(timer->context);
    return 0;
}

void ef_timer_arm(struct ef_timer *timer, uint64_t delay)
{
    uint64_t wanted = ef_now() + delay;
    uint64_t due = 0;

    if (!timer->source) {
        ef_sd.event_add_time(timer->loop, &timer->source, CLOCK_MONOTONIC, wanted, ACCURACY,
                             on_expiry, timer);
        return;
    }
    if (ef_sd.event_source_get_enabled(timer->source, NULL) > 0 &&
        ef_sd.event_source_get_time(timer->source, &due) >= 0 && due <= wanted)
        return;
    ef_sd.event_source_set_time(timer->source, wanted);
    ef_sd.event_source_set_enabled(timer->source, SD_EVENT_ONESHOT);
}

void ef_timer_close(struct ef_timer *timer)
{
    timer->source = ef_sd.event_source_disable_unref(timer->source);
}

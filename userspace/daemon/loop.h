/*
 * The daemon's event loop: libsystemd's sd-event, and one-shot timers on it.
 *
 * The daemon loads libsystemd with dlopen. Linking it, with the six libraries that it needs, would
 * be half the start-up cost of every other command, and `envfence exec` runs before each of an
 * agent's tools.
 */
#pragma once

#include <stdint.h>
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-daemon.h>
#include <systemd/sd-event.h>
#include <systemd/sd-journal.h>

#include "base/error.h"

// clang-format off
#define EF_SYSTEMD_FUNCTIONS(X) \
    X(event_add_child) X(event_add_io) X(event_add_signal) X(event_add_time) \
    X(event_exit) X(event_loop) X(event_new) X(event_unref) \
    X(event_source_disable_unref) X(event_source_get_enabled) X(event_source_get_io_fd) \
    X(event_source_get_time) X(event_source_set_enabled) X(event_source_set_io_events) \
    X(event_source_set_io_fd_own) X(event_source_set_time) \
    X(journal_sendv) X(notifyf)
// clang-format on

#define EF_SYSTEMD_POINTER(name) __typeof__(sd_##name) *(name);

/* ef_sd.NAME is sd_NAME. */
extern struct ef_systemd {
    EF_SYSTEMD_FUNCTIONS(EF_SYSTEMD_POINTER)
} ef_sd;

int ef_systemd_load(struct ef_error *error);

#define EF_SECOND 1000000ULL /* sd-event counts microseconds */

/* The owner fills in the first three fields, and must not move the timer once it has been armed. */
struct ef_timer {
    struct sd_event *loop;
    void (*expired)(void *context);
    void *context;
    struct sd_event_source *source;
};

/* Returns the time on the clock that the timers use. */
uint64_t ef_now(void);

/* Has `expired` called once, `delay` from now, unless the timer is due sooner already. */
void ef_timer_arm(struct ef_timer *timer, uint64_t delay);
void ef_timer_close(struct ef_timer *timer);

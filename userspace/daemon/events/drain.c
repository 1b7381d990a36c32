#include "daemon/events/drain.h"

#include <bpf/libbpf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/escape.h"
#include "daemon/loop.h"
#include "daemon/registry/fences.h"
#include "daemon/state/fence_records.h"
#include "event/record.h"
#include "loader/maps.h"
#include "loader/migration/versions.h"

/*
 * How much is handled between two turns of the loop, so that a flood starves no client: libbpf
 * would go on as long as the flood does. It is in bytes, since a record's cost goes with its size.
 */
#define BATCH (32U << 10)

/*
 * The drop count is read this long after a batch: the kernel wakes nobody when it drops a record,
 * and may count one just after the ring was emptied.
 */
#define SETTLE_DELAY (EF_SECOND / 5)

static void name_container(struct ef_event *event, uint64_t fence)
{
    EF_AUTO(ef_container_clear) struct ef_container container = {0};

    if (ef_container_record_read(fence, &container, &(struct ef_error){0}) < 0)
        return;
    event->fence.container = ef_event_keep(event, ef_strdup(container.name));
    event->fence.kubernetes_namespace =
        ef_event_keep(event, ef_strdup(container.kubernetes_namespace));
    event->fence.pod = ef_event_keep(event, ef_strdup(container.pod));
}

void ef_drain_report_lost(struct ef_drain *drain, const struct ef_fence_entry *entry,
                          uint64_t count)
{
    if (count == 0 || (entry && entry->origin == EF_ORIGIN_CANARY))
        return;

    EF_FREE char *policy = entry ? ef_escape_text(ef_loaded_image_name(entry->image)) : NULL;
    EF_FREE char *path = entry ? ef_escape_text(entry->path) : NULL;
    const struct ef_fence_label label = {
        .policy = policy, .owner = entry ? entry->owner : 0, .path = path};
    EF_EVENT struct ef_event *event = ef_event_lost(entry ? &label : NULL, count);

    if (entry && entry->origin == EF_ORIGIN_CONTAINER)
        name_container(event, entry->id);
    drain->registry->guard->state->lost_reported += count;
    drain->publish(drain->context, entry ? entry->id : 0, event);
}

static void take_violation(struct ef_drain *drain, const struct ef_record *record, size_t size)
{
    if (size < sizeof(*record) || record->origin == EF_ORIGIN_CANARY)
        return;

    const struct ef_loaded_image *image =
        ef_image_table_find(&drain->registry->images, record->image);
    EF_EVENT struct ef_event *event = ef_event_from_record(
        record, size, image && image->policy.name ? &image->policy : NULL, drain->clock_offset);

    if (event && record->origin == EF_ORIGIN_CONTAINER)
        name_container(event, record->fence);
    if (event && record->kind == EF_KIND_SEND) {
        const struct ef_fence_entry *entry = ef_registry_find(drain->registry, record->fence);

        /* The broker runs outside the fence. */
        event->cgroup = event->fence.path =
            ef_event_keep(event, ef_escape_text(entry ? entry->path : ""));
    }
    if (event)
        drain->publish(drain->context, record->fence, event);
    else
        ef_drain_report_lost(drain, NULL, 1);
}

static void take_notice(struct ef_registry *registry, const struct ef_notice *notice)
{
    struct ef_fence_entry *entry = ef_registry_find(registry, notice->id);

    if (notice->type == EF_RECORD_FENCE_MADE)
        ef_fences_adopt(registry, notice->id, &notice->fence);
    else if (notice->type == EF_RECORD_FENCE_GONE)
        ef_registry_retire(registry, notice->id, &notice->fence);
    else if (notice->type == EF_RECORD_FENCE_UNTRACKED && entry)
        ef_registry_mark_untracked(registry, entry, true);
}

static int take_record(void *context, void *data, size_t size)
{
    struct ef_drain *drain = context;
    EF_FREE void *converted = ef_version_convert_record(data, &size);
    const void *record = converted ? converted : data;
    size_t *budget = &drain->budget;

    if (size != sizeof(struct ef_notice) || *(const uint8_t *)record == EF_RECORD_VIOLATION)
        take_violation(drain, record, size);
    else
        take_notice(drain->registry, record);
    /* An error stops libbpf, after it has consumed this record. */
    *budget -= size < *budget ? size : *budget;
    return *budget == 0 ? -EAGAIN : 0;
}

static void consume(struct ef_drain *drain, size_t budget)
{
    drain->budget = budget;
    drain->clock_offset = ef_event_clock_offset();
    ring_buffer__consume(drain->ring);
    if (drain->budget < budget)
        ef_timer_arm(&drain->settle, SETTLE_DELAY);
}

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *context)
{
    (void)source;
    (void)fd;
    (void)events;
    consume(context, BATCH);
    return 0;
}

static size_t queued_bytes(const struct ef_drain *drain)
{
    const unsigned long *consumer = drain->positions;
    const unsigned long *producer = (const void *)((const char *)drain->positions + getpagesize());

    return __atomic_load_n(producer, __ATOMIC_ACQUIRE) -
           __atomic_load_n(consumer, __ATOMIC_ACQUIRE);
}

/* A dropped record may have been a notice, so the registry is first compared with the kernel. */
static void report_drops(struct ef_drain *drain)
{
    struct ef_registry *registry = drain->registry;
    struct ef_state *state = registry->guard->state;
    const struct ef_fence_entry *entry = NULL;
    uint64_t drops = __atomic_load_n(&state->drops, __ATOMIC_SEQ_CST);

    if (drops == drain->drops_seen)
        return;
    drain->drops_seen = drops;
    ef_fences_scan(registry);
    consume(drain, queued_bytes(drain) + 1);
    ef_fences_retire_vanished(registry);
    TAILQ_FOREACH (entry, &registry->fences, all)
        ef_drain_report_lost(drain, entry, ef_guard_take_lost(registry->guard, entry->id));
    ef_drain_report_lost(drain, NULL, __atomic_exchange_n(&state->lost, 0, __ATOMIC_SEQ_CST));
}

static void settle(void *context)
{
    struct ef_drain *drain = context;

    ef_fences_locate(drain->registry);
    report_drops(drain);
}

void ef_drain_all(struct ef_drain *drain)
{
    consume(drain, queued_bytes(drain) + 1);
    settle(drain);
}

static size_t positions_size(void)
{
    return 2 * (size_t)getpagesize();
}

int ef_drain_open(struct ef_drain *drain, struct sd_event *loop, struct ef_registry *registry,
                  ef_drain_publish *publish, void *context, struct ef_error *error)
{
    int ring = registry->guard->ring;
    void *positions = mmap(NULL, positions_size(), PROT_READ, MAP_SHARED, ring, 0);

    *drain = (struct ef_drain){.registry = registry,
                               .publish = publish,
                               .context = context,
                               .settle = {.loop = loop, .expired = settle, .context = drain}};
    if (positions != MAP_FAILED) {
        drain->positions = positions;
        drain->ring = ring_buffer__new(ring, take_record, drain, NULL);
    }

    int result = drain->ring
                     ? ef_sd.event_add_io(loop, &drain->readable, ring, EPOLLIN, on_readable, drain)
                     : -errno;

    return result < 0 ? ef_fail(error, result, "cannot read the kernel's events: %m") : 0;
}

void ef_drain_close(struct ef_drain *drain)
{
    ef_sd.event_source_disable_unref(drain->readable);
    ef_timer_close(&drain->settle);
    ring_buffer__free(drain->ring);
    if (drain->positions)
        munmap(drain->positions, positions_size());
}

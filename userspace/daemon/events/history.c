#include "daemon/events/history.h"

#include <stdlib.h>
#include <string.h>

#include "event/json.h"

#define BYTES_MAX (4U << 20)
#define SOURCE_BYTES_MAX (1U << 20)
#define SOURCES_MAX 512
#define BATCH_BYTES (32U << 10)

struct ef_entry {
    TAILQ_ENTRY(ef_entry) all;
    STAILQ_ENTRY(ef_entry) of_source;
    struct ef_fence_history *source;
    uint64_t number;
    uint64_t weight; /* how many violations it stands for */
    uid_t uid;
    uint32_t length;
    char line[];
};

/* A fence that has had events. */
struct ef_fence_history {
    TAILQ_ENTRY(ef_fence_history) all;
    STAILQ_HEAD(, ef_entry) entries;
    uint64_t fence;
    uid_t owner;
    struct ef_event *dropped; /* a `lost` event that counts the entries which are gone */
    size_t bytes;
};

void ef_history_init(struct ef_history *history)
{
    *history = (struct ef_history){0};
    TAILQ_INIT(&history->entries);
    TAILQ_INIT(&history->sources);
}

static bool may_see(const struct ef_view *view, const struct ef_fence_history *source, uid_t uid)
{
    bool owns = view->user == 0 || view->user == source->owner;

    if (view->fence != 0 && view->fence != source->fence)
        return false;
    for (size_t i = 0; i < view->enclosing_count; i++) {
        if (view->enclosing[i] == source->fence)
            return owns || view->user == uid;
    }
    return owns && view->enclosing_count == 0;
}

static bool is_for(const struct ef_reader *reader, const struct ef_entry *entry)
{
    return entry->number <= reader->last && may_see(&reader->view, entry->source, entry->uid);
}

static void seek(struct ef_reader *reader, struct ef_entry *from)
{
    while (from && !is_for(reader, from))
        from = TAILQ_NEXT(from, all);
    reader->next = from;
}

static void drop_oldest(struct ef_history *history, struct ef_fence_history *source)
{
    struct ef_entry *entry = STAILQ_FIRST(&source->entries);
    size_t size = sizeof(*entry) + entry->length;
    struct ef_reader *reader = NULL;

    LIST_FOREACH (reader, &history->readers, all) {
        if (reader->next && reader->next->number <= entry->number && is_for(reader, entry))
            reader->missed += entry->weight;
        if (reader->next == entry)
            seek(reader, TAILQ_NEXT(entry, all));
    }
    STAILQ_REMOVE_HEAD(&source->entries, of_source);
    TAILQ_REMOVE(&history->entries, entry, all);
    source->dropped->count += entry->weight;
    source->bytes -= size;
    history->bytes -= size;
    free(entry);
}

static void forget(struct ef_history *history, struct ef_fence_history *source)
{
    while (!STAILQ_EMPTY(&source->entries))
        drop_oldest(history, source);
    TAILQ_REMOVE(&history->sources, source, all);
    history->source_count--;
    ef_event_release(&source->dropped);
    free(source);
}

void ef_history_clear(struct ef_history *history)
{
    for (struct ef_fence_history *source = TAILQ_FIRST(&history->sources), *next; source;
         source = next) {
        next = TAILQ_NEXT(source, all);
        forget(history, source);
    }
}

/*
 * Forgets one fence if the list is full. An owner with many loses their own oldest, so that one
 * user cannot push out the others' events.
 */
static void make_room_for_source(struct ef_history *history, uid_t owner)
{
    struct ef_fence_history *oldest_own = NULL;
    struct ef_fence_history *source = NULL;
    size_t own = 0;

    if (history->source_count < SOURCES_MAX)
        return;
    TAILQ_FOREACH (source, &history->sources, all) {
        if (source->owner == owner && own++ == 0)
            oldest_own = source;
    }
    forget(history, own > SOURCES_MAX / 8 ? oldest_own : TAILQ_FIRST(&history->sources));
}

static struct ef_fence_history *source_of(struct ef_history *history, uint64_t fence,
                                          const struct ef_event *event)
{
    struct ef_fence_history *source = TAILQ_LAST(&history->sources, ef_fence_histories);

    while (source && source->fence != fence)
        source = TAILQ_PREV(source, ef_fence_histories, all);
    if (source) {
        TAILQ_REMOVE(&history->sources, source, all);
    } else {
        uid_t owner = event->fence.owner;

        make_room_for_source(history, owner);
        source = ef_alloc(1, sizeof(*source));
        *source = (struct ef_fence_history){
            .fence = fence, .owner = owner, .dropped = ef_event_lost(ef_event_fence(event), 0)};
        STAILQ_INIT(&source->entries);
        history->source_count++;
    }
    TAILQ_INSERT_TAIL(&history->sources, source, all);
    return source;
}

static void shrink(struct ef_history *history, struct ef_fence_history *grown)
{
    while (grown->bytes > SOURCE_BYTES_MAX)
        drop_oldest(history, grown);
    while (history->bytes > BYTES_MAX) {
        struct ef_fence_history *largest = grown;
        struct ef_fence_history *source = NULL;

        TAILQ_FOREACH (source, &history->sources, all) {
            if (source->bytes > largest->bytes)
                largest = source;
        }
        /* Drop a sixteenth of its bytes at once, so that the search above is rare. */
        for (size_t target = largest->bytes - largest->bytes / 16 - 1; largest->bytes > target;)
            drop_oldest(history, largest);
    }
}

void ef_history_add(struct ef_history *history, uint64_t fence, const struct ef_event *event,
                    const char *line)
{
    struct ef_fence_history *source = source_of(history, fence, event);
    size_t length = strlen(line);
    struct ef_entry *entry = ef_alloc(1, sizeof(*entry) + length);
    struct ef_reader *reader = NULL;

    *entry = (struct ef_entry){
        .source = source,
        .number = ++history->added,
        .weight = ef_event_weight(event),
        .uid = ef_event_is_violation(event) ? event->uid : source->owner,
        .length = (uint32_t)length,
    };
    memcpy(entry->line, line, length);
    TAILQ_INSERT_TAIL(&history->entries, entry, all);
    STAILQ_INSERT_TAIL(&source->entries, entry, of_source);
    source->bytes += sizeof(*entry) + length;
    history->bytes += sizeof(*entry) + length;

    LIST_FOREACH (reader, &history->readers, all) {
        if (!reader->next && is_for(reader, entry)) {
            reader->next = entry;
            reader->wake(reader->context);
        }
    }
    shrink(history, source);
}

static void write_lost(FILE *out, const struct ef_fence_label *fence, uint64_t count)
{
    EF_EVENT struct ef_event *event = ef_event_lost(fence, count);
    EF_FREE char *line = ef_event_to_line(event);

    fputs(line, out);
}

void ef_history_join(struct ef_history *history, struct ef_reader *reader, FILE *out)
{
    const struct ef_fence_history *source = NULL;

    TAILQ_FOREACH (source, &history->sources, all) {
        if (source->dropped->count > 0 && may_see(&reader->view, source, source->owner))
            write_lost(out, ef_event_fence(source->dropped), source->dropped->count);
    }
    reader->last = reader->follows ? UINT64_MAX : history->added;
    reader->missed = 0;
    seek(reader, TAILQ_FIRST(&history->entries));
    LIST_INSERT_HEAD(&history->readers, reader, all);
}

void ef_history_leave(struct ef_reader *reader)
{
    LIST_REMOVE(reader, all);
}

bool ef_history_read(struct ef_reader *reader, FILE *out)
{
    bool any = reader->missed > 0 || reader->next;

    if (reader->missed > 0)
        write_lost(out, NULL, reader->missed);
    reader->missed = 0;
    for (size_t bytes = 0; reader->next && bytes < BATCH_BYTES;) {
        bytes += reader->next->length;
        fwrite(reader->next->line, 1, reader->next->length, out);
        seek(reader, TAILQ_NEXT(reader->next, all));
    }
    return any;
}

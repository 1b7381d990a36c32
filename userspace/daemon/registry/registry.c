#include "daemon/registry/registry.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static int compare_policies(const void *a, const void *b)
{
    return strcmp(((const struct ef_total *)a)->policy, ((const struct ef_total *)b)->policy);
}

static void free_total(void *total)
{
    free(((struct ef_total *)total)->policy);
    free(total);
}

static struct ef_total *find_total(const struct ef_totals *totals, const char *policy)
{
    return ef_index_find(&totals->by_policy, &(struct ef_total){.policy = (char *)policy},
                         compare_policies);
}

static struct ef_total *total_of(struct ef_totals *totals, const char *policy, uid_t owner)
{
    if (owner != 0 && totals->count >= EF_TOTALS_MAX && !find_total(totals, policy))
        policy = "(others)";

    struct ef_total *total = find_total(totals, policy);

    if (total)
        return total;
    total = ef_alloc(1, sizeof(*total));
    total->policy = ef_strdup(policy);
    ef_index_add(&totals->by_policy, total, compare_policies);
    STAILQ_INSERT_TAIL(&totals->all, total, all);
    totals->count++;
    return total;
}

void ef_totals_add(struct ef_totals *totals, const char *policy, uid_t owner,
                   const struct ef_counters *before, const struct ef_counters *now)
{
    struct ef_total *total = total_of(totals, policy, owner);

    for (size_t kind = 0; kind < EF_KIND_COUNT; kind++) {
        for (size_t action = 0; action < EF_ACTION_COUNT; action++)
            total->counters.of[kind][action] += now->of[kind][action] - before->of[kind][action];
    }
}

uint64_t ef_counters_sum(const struct ef_counters *counters)
{
    uint64_t sum = 0;

    for (size_t kind = 0; kind < EF_KIND_COUNT; kind++) {
        for (size_t action = 0; action < EF_ACTION_COUNT; action++)
            sum += counters->of[kind][action];
    }
    return sum;
}

static int compare_ids(const void *left, const void *right)
{
    const struct ef_fence_entry *a = left;
    const struct ef_fence_entry *b = right;

    return EF_ORDER(a->id, b->id);
}

void ef_registry_init(struct ef_registry *registry, struct ef_guard *guard,
                      const struct ef_registry_callbacks *callbacks)
{
    *registry = (struct ef_registry){.guard = guard, .callbacks = *callbacks};
    TAILQ_INIT(&registry->fences);
    ef_image_table_init(&registry->images, callbacks->image_unused, callbacks->context);
    STAILQ_INIT(&registry->totals.all);
}

static void free_entry(void *entry)
{
    free(((struct ef_fence_entry *)entry)->path);
    free(entry);
}

void ef_registry_clear(struct ef_registry *registry)
{
    ef_index_clear(&registry->by_id, free_entry);
    TAILQ_INIT(&registry->fences);
    registry->being_made = 0;
    ef_index_clear(&registry->totals.by_policy, free_total);
    STAILQ_INIT(&registry->totals.all);
    registry->totals.count = 0;
}

struct ef_fence_entry *ef_registry_find(const struct ef_registry *registry, uint64_t id)
{
    return ef_index_find(&registry->by_id, &(struct ef_fence_entry){.id = id}, compare_ids);
}

struct ef_fence_entry *ef_registry_add(struct ef_registry *registry, uint64_t id,
                                       const struct ef_fence *fence, const char *path)
{
    struct ef_loaded_image *image = ef_image_table_find(&registry->images, fence->policy_ref.image);
    struct ef_fence_entry *entry = ef_alloc(1, sizeof(*entry));

    *entry = (struct ef_fence_entry){
        .id = id,
        .owner = fence->owner,
        .origin = fence->origin,
        .path = ef_strdup(path ? path : ""),
        .image = ef_image_table_hold(&registry->images, image),
    };
    if (image)
        ef_loaded_image_share(image, entry->owner);
    TAILQ_INSERT_TAIL(&registry->fences, entry, all);
    ef_index_add(&registry->by_id, entry, compare_ids);
    registry->callbacks.added(registry->callbacks.context, entry);
    return entry;
}

void ef_registry_swap(struct ef_registry *registry, struct ef_fence_entry *entry,
                      struct ef_loaded_image *image, enum ef_origin origin)
{
    ef_image_table_hold(&registry->images, image);
    ef_image_table_release(&registry->images, entry->image);
    entry->image = image;
    entry->origin = origin;
    registry->callbacks.swapped(registry->callbacks.context, entry);
}

void ef_registry_retire(struct ef_registry *registry, uint64_t id, const struct ef_fence *last)
{
    struct ef_fence_entry *entry = ef_registry_find(registry, id);

    if (!entry && !last)
        return;
    if (!entry)
        entry = ef_registry_add(registry, id, last, NULL);
    if (last)
        ef_registry_account(registry, entry, &last->counters);
    registry->callbacks.retired(registry->callbacks.context, entry, last);
    ef_registry_mark_being_made(registry, entry, false);
    ef_image_table_release(&registry->images, entry->image);
    ef_index_remove(&registry->by_id, entry, compare_ids);
    TAILQ_REMOVE(&registry->fences, entry, all);
    free_entry(entry);
}

void ef_registry_mark_being_made(struct ef_registry *registry, struct ef_fence_entry *entry,
                                 bool being_made)
{
    registry->being_made -= entry->being_made;
    registry->being_made += being_made;
    entry->being_made = being_made;
}

void ef_registry_mark_untracked(struct ef_registry *registry, struct ef_fence_entry *entry,
                                bool untracked)
{
    if (entry->untracked == untracked)
        return;
    entry->untracked = untracked;
    registry->callbacks.untracked_changed(registry->callbacks.context, entry);
}

void ef_registry_account(struct ef_registry *registry, struct ef_fence_entry *entry,
                         const struct ef_counters *now)
{
    if (entry->origin == EF_ORIGIN_CANARY)
        return;
    ef_totals_add(&registry->totals, ef_loaded_image_name(entry->image), entry->owner,
                  &entry->accounted, now);
    entry->accounted = *now;
}

void ef_registry_count(const struct ef_registry *registry, struct ef_usage *usage)
{
    const struct ef_fence_entry *entry = NULL;

    TAILQ_FOREACH (entry, &registry->fences, all)
        ef_usage_add(usage, entry->owner, 1);
}

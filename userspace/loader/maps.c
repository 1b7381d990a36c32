#include "loader/maps.h"

#include <bpf/bpf.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "abi/grants.h"
#include "base/descriptor.h"
#include "loader/pins.h"

static const struct {
    const char *map;
    size_t size;
} tiers[] = {
    {"tables_small", EF_TIER_SMALL_SIZE},
    {"tables_medium", EF_TIER_MEDIUM_SIZE},
    {"tables_large", EF_TIER_LARGE_SIZE},
};
_Static_assert(EF_COUNT(tiers) == EF_TIER_COUNT, "one for each tier");

static int open_map(const char *name, int *fd, struct ef_error *error)
{
    ef_close(fd);
    *fd = ef_pin_open(name);
    return *fd < 0 ? ef_fail(error, *fd, "cannot open " EF_PIN_FOLDER "/%s: %m", name) : 0;
}

int ef_guard_open_maps(struct ef_guard *guard, struct ef_error *error)
{
    EF_CLOSE int state = -1;

    if (guard->state)
        return 0;

    int result = open_map("state", &state, error);

    if (result == 0)
        result = open_map("fences", &guard->fences, error);
    if (result == 0)
        result = open_map("ring", &guard->ring, error);
    for (size_t i = 0; result == 0 && i < EF_TIER_COUNT; i++)
        result = open_map(tiers[i].map, &guard->tiers[i], error);
    if (result < 0)
        return result;
    guard->state = ef_state_map(state);
    if (!guard->state)
        return ef_fail(error, -errno, "cannot map the guard's state: %m");
    if (guard->state->version == 0)
        guard->state->version = EF_STATE_VERSION;
    return 0;
}

void ef_guard_close_maps(struct ef_guard *guard)
{
    ef_state_unmap(&guard->state);
    ef_close(&guard->fences);
    ef_close(&guard->ring);
    for (size_t i = 0; i < EF_TIER_COUNT; i++)
        ef_close(&guard->tiers[i]);
}

size_t ef_tier_size(enum ef_tier tier)
{
    return tiers[tier].size;
}

const char *ef_tier_map_name(enum ef_tier tier)
{
    return tiers[tier].map;
}

enum ef_tier ef_tier_of(const struct ef_tables *tables)
{
    if (ef_tables_size(tables) <= EF_TIER_SMALL_SIZE)
        return EF_TIER_SMALL;
    return ef_tables_size(tables) <= EF_TIER_MEDIUM_SIZE ? EF_TIER_MEDIUM : EF_TIER_LARGE;
}

/*
 * Puts the map of an image into a tier or, if `map` is negative, takes it out. No BPF program can
 * do this, so it is the one map system call that a user can cause. The kernel skips kprobes while a
 * task is preempted inside such a call (see abi/control.h), so it is made under SCHED_FIFO, which
 * no ordinary task preempts. A host that allows no real-time priority keeps that weakness.
 */
static int set_tables(int tier, uint32_t image, int map)
{
    int policy = sched_getscheduler(0);
    struct sched_param usual = {0};

    sched_getparam(0, &usual);
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});

    int result = map < 0 ? bpf_map_delete_elem(tier, &image)
                         : bpf_map_update_elem(tier, &image, &map, BPF_ANY);

    sched_setscheduler(0, policy, &usual);
    return result;
}

/* Copies the tables through mmap. abi/control.h says why a long map update is unsafe. */
int ef_guard_add_tables(const struct ef_guard *guard, uint16_t image,
                        const struct ef_tables *tables)
{
    const struct bpf_map_create_opts options = {.sz = sizeof(options), .map_flags = BPF_F_MMAPABLE};
    enum ef_tier tier = ef_tier_of(tables);
    size_t size = ef_tables_size(tables);

    if (size > ef_tier_size(tier))
        return -EFBIG;

    EF_CLOSE int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "envfence_image", sizeof(uint32_t),
                                      (uint32_t)ef_tier_size(tier), 1, &options);

    if (map < 0)
        return map;

    void *value = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);

    if (value == MAP_FAILED)
        return -errno;
    memcpy(value, tables, size);
    munmap(value, size);
    return set_tables(guard->tiers[tier], image, map);
}

void ef_guard_remove_tables(const struct ef_guard *guard, enum ef_tier tier, uint16_t image)
{
    set_tables(guard->tiers[tier], image, -1);
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "a short key is a long one's first bytes");

/* If the last key is deleted meanwhile, the kernel starts over: keys repeat, but none is missed. */
int ef_map_list_keys(int map, uint64_t **keys, size_t *count)
{
    uint64_t key = 0;
    int result = bpf_map_get_next_key(map, NULL, &key);

    for (; result == 0; result = bpf_map_get_next_key(map, &key, &key))
        *EF_APPEND(*keys, *count) = key;
    return result == -ENOENT ? 0 : result;
}

int ef_guard_control(const struct ef_guard *guard, struct ef_control *request)
{
    return ef_program_run(guard->programs.control, request, sizeof(*request));
}

void ef_guard_watch_level(const struct ef_guard *guard, unsigned level)
{
    guard->state->tagged[level] = true;
    if (level > guard->state->deepest)
        __atomic_store_n(&guard->state->deepest, level, __ATOMIC_SEQ_CST);
}

int ef_guard_add_fence(const struct ef_guard *guard, uint64_t id, const struct ef_fence *fence)
{
    if (fence->level == 0 || fence->level >= EF_LEVELS)
        return -ERANGE;
    ef_guard_watch_level(guard, fence->level);
    return ef_guard_control(
        guard, &(struct ef_control){.operation = EF_OPERATION_ADD, .id = id, .fence = *fence});
}

int ef_guard_read_fence(const struct ef_guard *guard, uint64_t id, struct ef_fence *fence)
{
    struct ef_control request = {.operation = EF_OPERATION_READ, .id = id};
    int result = ef_guard_control(guard, &request);

    *fence = request.fence;
    return result;
}

int ef_guard_swap_fence(const struct ef_guard *guard, uint64_t id, union ef_policy_ref policy_ref,
                        enum ef_origin origin)
{
    struct ef_control request = {.operation = EF_OPERATION_SWAP,
                                 .id = id,
                                 .fence = {.policy_ref = policy_ref, .origin = (uint8_t)origin}};

    return ef_guard_control(guard, &request);
}

int ef_guard_remove_fence(const struct ef_guard *guard, uint64_t id)
{
    return ef_guard_control(guard,
                            &(struct ef_control){.operation = EF_OPERATION_REMOVE, .id = id});
}

uint64_t ef_guard_take_lost(const struct ef_guard *guard, uint64_t id)
{
    struct ef_control request = {.operation = EF_OPERATION_TAKE_LOST, .id = id};

    return ef_guard_control(guard, &request) < 0 ? 0 : request.fence.lost;
}

int ef_guard_retrack_fence(const struct ef_guard *guard, uint64_t id, uint64_t seen)
{
    struct ef_control request = {
        .operation = EF_OPERATION_RETRACK, .id = id, .fence.untracked = seen};

    return ef_guard_control(guard, &request);
}

int ef_guard_read_setuid(const struct ef_guard *guard, uint64_t id, struct ef_setuid_exec *exec)
{
    struct ef_control request = {.operation = EF_OPERATION_SETUID, .id = id};
    int result = ef_guard_control(guard, &request);

    *exec = request.setuid;
    return result;
}

bool ef_guard_is_tracked(const struct ef_guard *guard, pid_t pid)
{
    struct ef_control request = {.operation = EF_OPERATION_PROCESS, .id = (uint32_t)pid};

    return ef_guard_control(guard, &request) == 0;
}

bool ef_guard_is_insider(const struct ef_guard *guard, pid_t pid, uint64_t id, uint32_t epoch)
{
    struct ef_control request = {.operation = EF_OPERATION_PROCESS, .id = (uint32_t)pid};

    return ef_guard_control(guard, &request) == 0 &&
           ef_fence_state_find(&request.process, id, epoch);
}

#include <string.h>

#include "base/memory.h"
#include "loader/migration/versions.h"
#include "policy/image/image.h"

#define KINDS 4
#define OWNERS 256

struct fence {
    union ef_policy_ref policy_ref;
    uint32_t owner;
    uint32_t starter;
    uint16_t level;
    uint8_t origin;
    uint8_t untracked;
    uint32_t maker;
    uint64_t lost;
    struct ef_share share;
    uint64_t counters[KINDS][EF_ACTION_COUNT];
};

struct state {
    uint32_t version;
    uint32_t deepest;
    uint8_t tagged[EF_LEVELS];
    union ef_policy_ref bindings;
    struct ef_inode executables[2];
    uint64_t drops;
    uint64_t lost;
    uint64_t unbound;
    struct ef_share shares[OWNERS];
    int64_t bound_by[OWNERS];
    int64_t bound_by_users;
    uint64_t lost_reported;
    uint64_t skipped;
    uint32_t last_epoch;
    uint32_t last_image;
};

enum record_type {
    RECORD_VIOLATION,
    RECORD_FENCE_MADE,
    RECORD_FENCE_GONE,
};

/* A violation is a struct ef_record that ends before `path_size`. */
#define RECORD_SIZE offsetof(struct ef_record, path_size)

struct notice {
    uint8_t type;
    uint64_t id;
    struct fence fence;
};

_Static_assert(sizeof(struct fence) == 176, "released layout");
_Static_assert(sizeof(struct state) == 6536, "released layout");
_Static_assert(sizeof(struct notice) == 192, "released layout");
_Static_assert(RECORD_SIZE == 80, "released layout");

static void convert_state(const void *bytes, struct ef_state *state)
{
    const struct state *earlier = bytes;

    state->deepest = earlier->deepest;
    memcpy(state->tagged, earlier->tagged, sizeof(earlier->tagged));
    state->bindings = earlier->bindings;
    memcpy(state->executables, earlier->executables, sizeof(earlier->executables));
    state->drops = earlier->drops;
    state->lost = earlier->lost;
    state->unbound = earlier->unbound;
    state->lost_reported = earlier->lost_reported;
    state->skipped = earlier->skipped;
    state->last_epoch = earlier->last_epoch;
    state->last_image = earlier->last_image;
}

static void convert_fence(const void *bytes, struct ef_fence *fence)
{
    const struct fence *earlier = bytes;

    fence->policy_ref = earlier->policy_ref;
    fence->policy_ref.guards = 0;
    fence->owner = earlier->owner;
    fence->starter = earlier->starter;
    fence->level = earlier->level;
    fence->origin = earlier->origin;
    fence->untracked = earlier->untracked;
    fence->maker = earlier->maker;
    fence->lost = earlier->lost;
    memcpy(fence->counters.of, earlier->counters, sizeof(earlier->counters));
}

static struct ef_record *convert_violation(const char *earlier, size_t *size)
{
    size_t text_size = *size - RECORD_SIZE;
    struct ef_record *record = ef_alloc(sizeof(*record) + text_size, 1);

    memcpy(record, earlier, RECORD_SIZE);
    memcpy(record + 1, earlier + RECORD_SIZE, text_size);
    record->type = EF_RECORD_VIOLATION;
    record->rule = EF_NO_RULE;
    *size = sizeof(*record) + text_size;
    return record;
}

static struct ef_notice *convert_notice(const struct notice *earlier, size_t *size)
{
    struct ef_notice *notice = ef_alloc(1, sizeof(*notice));

    notice->type = earlier->type == RECORD_FENCE_MADE ? EF_RECORD_FENCE_MADE : EF_RECORD_FENCE_GONE;
    notice->id = earlier->id;
    convert_fence(&earlier->fence, &notice->fence);
    *size = sizeof(*notice);
    return notice;
}

static void *convert_record(const void *earlier, size_t *size)
{
    const uint8_t *type = earlier;

    if (*size >= RECORD_SIZE && *type == RECORD_VIOLATION)
        return convert_violation(earlier, size);
    if (*size == sizeof(struct notice) && *type <= RECORD_FENCE_GONE)
        return convert_notice(earlier, size);
    return NULL;
}

const struct ef_version ef_version_1 = {
    .number = 1,
    .replaced_maps =
        (const char *const[]){"fences", "tables_small", "tables_medium", "tables_large", NULL},
    .shared_maps = (const char *const[]){"standings", "scripts", "ring", NULL},
    .state_size = sizeof(struct state),
    .fence_size = sizeof(struct fence),
    .convert_state = convert_state,
    .convert_fence = convert_fence,
    .convert_tables = ef_tables_convert_layout_1,
    .convert_record = convert_record,
};

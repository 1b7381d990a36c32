#include "daemon/quota.h"

#include "abi/state.h"

#define MIB (1U << 20)

static const struct {
    const char *what;
    size_t unit;
    size_t own;
    size_t all;
} limits[] = {
    [EF_RESOURCE_CONNECTIONS] = {"connections to the daemon", 1, 64, 1024},
    [EF_RESOURCE_REQUEST_BYTES] = {"MiB of unfinished requests", MIB, 12, 64},
    [EF_RESOURCE_FENCES] = {"fences", 1, 256, EF_FENCES_MAX / 2},
    [EF_RESOURCE_IMAGES] = {"different images", 1, 128, EF_IMAGES_MAX / 2},
    [EF_RESOURCE_IMAGE_BYTES] = {"MiB of images", MIB, 512, 2048},
};

_Static_assert(EF_COUNT(limits) == EF_RESOURCE_COUNT, "one for each resource");

void ef_usage_add(struct ef_usage *usage, uid_t owner, size_t amount)
{
    if (owner == usage->user)
        usage->own += amount;
    if (owner != 0)
        usage->all += amount;
}

int ef_usage_check(const struct ef_usage *usage, enum ef_resource resource, struct ef_error *error)
{
    size_t unit = limits[resource].unit;

    if (usage->user == 0)
        return 0;
    if (usage->own > limits[resource].own * unit)
        return ef_fail(
            error, -EDQUOT,
            "over quota: a user may have at most %zu %s at a time; let some finish first",
            limits[resource].own, limits[resource].what);
    if (usage->all > limits[resource].all * unit)
        return ef_fail(error, -EDQUOT,
                       "over quota: all users together may have at most %zu %s; try again later",
                       limits[resource].all, limits[resource].what);
    return 0;
}

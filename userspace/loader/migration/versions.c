#include "loader/migration/versions.h"

#include "base/memory.h"

static const struct ef_version *const versions[] = {&ef_version_1};
_Static_assert(EF_COUNT(versions) == EF_STATE_MAPS_SINCE - 1, "one for each earlier layout");

const struct ef_version *ef_version_find(uint32_t number)
{
    return number >= 1 && number <= EF_COUNT(versions) ? versions[number - 1] : NULL;
}

void *ef_version_convert_record(const void *record, size_t *size)
{
    void *converted = NULL;

    for (size_t i = 0; !converted && i < EF_COUNT(versions); i++)
        converted = versions[i]->convert_record(record, size);
    return converted;
}

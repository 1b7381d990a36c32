/*
 * npm and pip take settings that they cannot read for none, and turn to the public registry, where
 * anybody may have published a private package's name. So where such a file is closed to tools and
 * has no copy, its lines about registries reach them as settings of the lowest rank.
 */
#pragma once

#include <jansson.h>

#include "mask/masks.h"

/* After the survey: lets the variables that lead to those settings into the fence, if need be. */
void ef_registries_add_rules(struct ef_masks *masks, const struct ef_policy *policy,
                             struct ef_policy *found);

/* Once the copies are mounted. Returns what ef_registries_write takes. */
json_t *ef_registries_describe(struct ef_masks *masks);

/*
 * In the fence, for a `name` that is a key of `registries`: writes the settings into that
 * variable's private folder, and returns its new value, or NULL on failure. "" means that it stays
 * unset.
 */
char *ef_registries_write(const json_t *registries, const char *name, const char *folder);

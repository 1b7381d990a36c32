#include "daemon/state/fallback.h"

#include <string.h>

#include "base/escape.h"
#include "daemon/registry/images.h"
#include "policy/compile/compile.h"
#include "policy/load/source.h"

#define IMPOSSIBLE_NAME "ENVFENCE_BINDING_IS_BROKEN"

/* Returns the number, from 1, of the first item with this pattern, or 0. */
static size_t find_pattern(const struct ef_bindings *bindings, const char *pattern)
{
    for (size_t i = 0; i < bindings->count; i++) {
        if (strcmp(bindings->items[i].pattern, pattern) == 0)
            return i + 1;
    }
    return 0;
}

void ef_fallback_restore_patterns(struct ef_bindings *bindings, const struct ef_bound *earlier)
{
    for (size_t i = 0; i < earlier->bindings.count; i++) {
        const struct ef_binding *old = &earlier->bindings.items[i];
        bool present = find_pattern(bindings, old->pattern) > 0;

        for (size_t at = 0; !present && at < bindings->count; at++) {
            struct ef_binding bad = bindings->items[at];

            present =
                bad.guessed && (bad.line == old->line || strcmp(bad.policy, old->policy) == 0);
            if (!present)
                continue;
            bad.pattern = old->pattern;
            bad.ignored = false;
            ef_bindings_insert(bindings, at, &bad);
        }
    }
}

/*
 * Finds the last good image when an earlier daemon left no record: that of a fence which this line
 * matches, and whose policy has the same name.
 */
static struct ef_loaded_image *image_in_use(const struct ef_registry *registry,
                                            const struct ef_bindings *bindings, size_t index)
{
    EF_FREE char *name = ef_policy_name(&(struct ef_strings){&bindings->items[index].policy, 1});
    const struct ef_fence_entry *entry = NULL;

    TAILQ_FOREACH (entry, &registry->fences, all) {
        if (entry->origin == EF_ORIGIN_BINDING && *name &&
            strcmp(ef_loaded_image_name(entry->image), name) == 0 &&
            ef_bindings_match(bindings, entry->path) == index + 1)
            return entry->image;
    }
    return NULL;
}

/*
 * Allowing nothing would still let an exec with an empty environment pass. So the image requires a
 * name that it does not allow. That name and the policy's are what its events show.
 */
static int store_refusal(struct ef_registry *registry, unsigned line,
                         struct ef_loaded_image **loaded, struct ef_error *error)
{
    const struct ef_rule rule = {.keyword = EF_KEYWORD_REQUIRE,
                                 .variable.name = IMPOSSIBLE_NAME,
                                 .file = "bindings",
                                 .line = line};
    EF_AUTO(ef_image_clear) struct ef_image image = {0};
    struct ef_policy *policy = &image.policy;
    const struct ef_upload upload = {.file_optional = true};
    size_t culprit = 0;

    policy->name = ef_format("(broken binding, line %u)", line);
    policy->mode = EF_MODE_ENFORCE;
    policy->rule_count = 2;
    policy->rules = ef_alloc(policy->rule_count, sizeof(*policy->rules));
    policy->rules[0] = ef_rule_copy(&rule);
    policy->rules[0].keyword = EF_KEYWORD_DENY;
    policy->rules[1] = ef_rule_copy(&rule);
    ef_strings_add(&policy->required, IMPOSSIBLE_NAME);
    if (ef_policy_compile(policy, &(struct ef_mounts){0}, &image.tables, &culprit) < 0)
        return ef_fail(error, -E2BIG, "cannot compile the policy that refuses every exec");
    return ef_images_encode_and_store(registry, &image, upload, loaded, error);
}

static void say_broken(const struct ef_binding *binding, const struct ef_bound_policy *policy)
{
    static const char *const consequences[EF_BOUND_STATE_COUNT] = {
        [EF_BOUND_LAST_GOOD] = "keeps its last good policy",
        [EF_BOUND_REFUSING] = "refuses every exec",
        [EF_BOUND_IGNORED] = "is ignored",
    };
    EF_FREE char *pattern = ef_escape_text(binding->pattern);

    ef_say("warning: " EF_BINDINGS_FILE ":%u: %s; until that is mended and reloaded, %s %s%s%s",
           binding->line, binding->fault, pattern, consequences[policy->state],
           policy->errors ? ":\n" : "", policy->errors ? policy->errors : "");
}

int ef_fallback_choose(struct ef_registry *registry, struct ef_bound *bound, size_t index,
                       const struct ef_bound *earlier, struct ef_error *error)
{
    const struct ef_binding *binding = &bound->bindings.items[index];
    struct ef_bound_policy *policy = &bound->policies[index];
    size_t recorded = find_pattern(&earlier->bindings, binding->pattern);
    struct ef_loaded_image *last_good = recorded ? earlier->policies[recorded - 1].image
                                                 : image_in_use(registry, &bound->bindings, index);
    int result = 0;

    if (binding->ignored) {
        policy->state = EF_BOUND_IGNORED;
    } else if (last_good) {
        policy->state = EF_BOUND_LAST_GOOD;
        policy->image = ef_image_table_hold(&registry->images, last_good);
    } else {
        /* The lines beyond the limit share one image, so that no file can use up the room. */
        size_t named = index < EF_BINDINGS_MAX ? index : EF_BINDINGS_MAX;

        policy->state = EF_BOUND_REFUSING;
        result = store_refusal(registry, bound->bindings.items[named].line, &policy->image, error);
    }
    say_broken(binding, policy);
    return result;
}

#include "daemon/requests/reload.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/json.h"
#include "daemon/registry/fences.h"
#include "daemon/state/fallback.h"
#include "daemon/state/fence_records.h"
#include "daemon/state/root_policies.h"
#include "loader/maps.h"

struct change {
    uint64_t fence;
    struct ef_loaded_image *image; /* NULL to untag; `policies` or the bindings hold it */
    enum ef_origin origin;
};

struct plan {
    struct ef_registry *registry;
    struct ef_error *error;
    bool at_start;
    struct ef_root_policies policies;
    struct ef_bound earlier; /* only at the start */
    struct ef_bound next;
    const struct ef_bound *bound; /* `next` until ef_bound_switch, then the daemon's */
    struct change *changes;
    size_t change_count;
    size_t changed;
    size_t unbound; /* cgroups for which the users have no room left */
};

static void clear_plan(struct plan *plan)
{
    free(plan->changes);
    ef_root_policies_clear(&plan->policies);
    ef_bound_clear(plan->registry, &plan->earlier);
    ef_bound_clear(plan->registry, &plan->next);
    malloc_trim(0);
}

/* Ignores the first binding that would fence `path`, or a cgroup above it. Returns whether any. */
static bool ignore_binding_around(struct ef_bindings *bindings, const struct ef_strings *forbidden,
                                  const char *path)
{
    EF_FREE char *above = ef_strdup(path);
    struct ef_error fault;

    for (; *above; *strrchr(above, '/') = '\0') {
        size_t number = above[1] ? ef_bindings_match(bindings, above) : 0;

        if (number > 0 && ef_forbidden_cgroups_check(forbidden, above, &fault) < 0) {
            ef_binding_set_fault(&bindings->items[number - 1], fault.text);
            bindings->items[number - 1].ignored = true;
            return true;
        }
    }
    return false;
}

static int compile_bindings(struct plan *plan)
{
    EF_AUTO(ef_strings_clear) struct ef_strings forbidden = {0};
    struct ef_bindings *bindings = &plan->next.bindings;
    int result = ef_forbidden_cgroups_list(plan->registry->guard->cgroups, &forbidden, plan->error);

    /* What an ignored line matched may now fall to a later one, which has to be ignored too. */
    for (bool again = true; result == 0 && again;) {
        result = ef_bindings_compile(bindings, plan->error);
        again = false;
        for (size_t i = 0; result == 0 && !again && i < forbidden.count; i++)
            again = ignore_binding_around(bindings, &forbidden, forbidden.items[i]);
    }
    return result;
}

static int load_bound_policy(struct plan *plan, size_t index)
{
    struct ef_binding *binding = &plan->next.bindings.items[index];
    struct ef_bound_policy *policy = &plan->next.policies[index];
    struct ef_loaded_image *image = NULL;
    int result = 0;

    if (!binding->fault)
        result = ef_root_policies_load(&plan->policies, &(struct ef_strings){&binding->policy, 1},
                                       &image, plan->error);
    policy->image = ef_image_table_hold(&plan->registry->images, image);
    if (image)
        return 0;
    if (!plan->at_start && result == -EIO)
        return result;
    if (!plan->at_start)
        return ef_fail(plan->error, -EINVAL,
                       EF_BINDINGS_FILE ":%u: a policy is bad, so nothing was changed:\n%s",
                       binding->line, plan->error->text);
    if (result < 0)
        policy->errors = ef_strdup(plan->error->text);
    ef_binding_set_fault(binding, "its policy cannot be used");
    return ef_fallback_choose(plan->registry, &plan->next, index, &plan->earlier, plan->error);
}

static int load_bindings(struct plan *plan)
{
    struct ef_bindings *bindings = &plan->next.bindings;
    int result = ef_bindings_read(bindings, plan->error);

    ef_fallback_restore_patterns(bindings, &plan->earlier);
    if (result == 0 && !plan->at_start)
        result = ef_bindings_check(bindings, plan->error);
    if (result == 0)
        result = compile_bindings(plan);
    if (result == 0 && !plan->at_start)
        result = ef_bindings_check(bindings, plan->error);
    plan->next.policies = ef_alloc(bindings->count + 1, sizeof(*plan->next.policies));
    for (size_t i = 0; result == 0 && i < bindings->count; i++)
        result = load_bound_policy(plan, i);
    plan->bound = &plan->next;
    return result < 0 ? result : ef_bound_load_tables(plan->registry, &plan->next, plan->error);
}

static void add_change(struct plan *plan, uint64_t fence, struct ef_loaded_image *image,
                       enum ef_origin origin)
{
    *EF_APPEND(plan->changes, plan->change_count) = (struct change){fence, image, origin};
}

/* `wanted` is NULL to untag. */
static int plan_swap(struct plan *plan, const struct ef_fence_entry *entry,
                     struct ef_loaded_image *wanted)
{
    struct ef_loaded_image *image = NULL;
    int result = wanted ? ef_root_policies_renumber(&plan->policies, wanted, entry->image, &image,
                                                    plan->error)
                        : 0;

    if (result == 0 && (!image || image != entry->image))
        add_change(plan, entry->id, image, entry->origin);
    if (result == 0 || !plan->at_start)
        return result;

    EF_FREE char *shown = ef_escape_text(entry->path);

    ef_say("warning: %s keeps the policy that it has: %s", shown, plan->error->text);
    return 0;
}

static void keep_policy(const struct ef_fence_entry *entry, const struct ef_error *why,
                        json_t *kept)
{
    json_array_append_new(kept, json_pack("{s:o, s:o, s:b}", "cgroup", ef_json_text(entry->path),
                                          "why", ef_json_message(why->text), "is_container",
                                          entry->origin == EF_ORIGIN_CONTAINER));
}

/* If a tag's policy has no record, or others could write it, the tag keeps its image. */
static int plan_tag(struct plan *plan, const struct ef_fence_entry *entry, json_t *kept)
{
    EF_AUTO(ef_strings_clear) struct ef_strings arguments = {0};
    struct ef_loaded_image *image = NULL;
    int result = ef_tag_record_read(entry->id, &arguments);

    if (result < 0) {
        ef_error_set(plan->error, "there is no record of the policy that it was tagged with");
    } else {
        result = ef_root_policies_load(&plan->policies, &arguments, &image, plan->error);
        if (result == -EINVAL)
            return ef_fail(plan->error, result, "a policy is bad, so nothing was changed:\n%s",
                           plan->error->text);
        if (result != -EPERM)
            return result < 0 ? result : plan_swap(plan, entry, image);
    }
    keep_policy(entry, plan->error, kept);
    return 0;
}

/*
 * A failure only keeps this container's policy as it is, and does not stop the reload, since the
 * cause may be what the container asked for.
 */
static void plan_container(struct plan *plan, const struct ef_fence_entry *entry, json_t *kept)
{
    EF_AUTO(ef_container_clear) struct ef_container container = {0};
    struct ef_loaded_image *image = NULL;

    if (ef_container_record_read(entry->id, &container, plan->error) < 0 ||
        ef_root_policies_load_container(&plan->policies, &container, &image, plan->error) < 0 ||
        plan_swap(plan, entry, image) < 0)
        keep_policy(entry, plan->error, kept);
}

static int plan_tags(struct plan *plan, json_t *kept)
{
    const struct ef_fence_entry *entry = NULL;
    int result = 0;

    TAILQ_FOREACH (entry, &plan->registry->fences, all) {
        if (result == 0 && entry->origin == EF_ORIGIN_TAG)
            result = plan_tag(plan, entry, kept);
        /* A user's fence is never swapped: see make_room in registry/images.c. */
        if (result == 0 && entry->origin == EF_ORIGIN_CONTAINER && entry->owner == 0)
            plan_container(plan, entry, kept);
    }
    return result;
}

static struct ef_loaded_image *image_bound_to(const struct ef_bound *bound, const char *path)
{
    size_t number = ef_bindings_match(&bound->bindings, path);

    return number > 0 ? bound->policies[number - 1].image : NULL;
}

/* A cgroup that is a fence already has been planned for, or has a tag, which outranks a binding. */
static int plan_if_unfenced(const struct ef_cgroup *cgroup, void *context)
{
    struct plan *plan = context;
    struct ef_loaded_image *image = image_bound_to(plan->bound, cgroup->path);

    if (image && cgroup->level > 0 && !ef_registry_find(plan->registry, cgroup->id))
        add_change(plan, cgroup->id, image, EF_ORIGIN_BINDING);
    return 0;
}

static int plan_bound_cgroups(struct plan *plan)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup root = EF_NO_CGROUP;
    const struct ef_fence_entry *entry = NULL;
    int result = 0;

    TAILQ_FOREACH (entry, &plan->registry->fences, all) {
        if (result == 0 && entry->origin == EF_ORIGIN_BINDING && *entry->path)
            result = plan_swap(plan, entry, image_bound_to(plan->bound, entry->path));
    }
    if (result < 0 || !plan->bound->tables)
        return result;
    result = ef_cgroup_open(plan->registry->guard->cgroups, "/", &root);
    if (result < 0)
        return ef_fail(plan->error, result, "cannot open the root cgroup: %m");
    return ef_cgroup_walk(&root, plan->bound->bindings.deepest, plan_if_unfenced, plan);
}

static int bind_cgroup(struct plan *plan, const struct change *change)
{
    EF_AUTO(ef_cgroup_close) struct ef_cgroup cgroup = EF_NO_CGROUP;
    struct ef_fence_entry *entry = NULL;
    struct stat parent;
    int result = ef_cgroup_open_id(plan->registry->guard->cgroups, change->fence, &cgroup);

    if (result == 0 && fstatat(cgroup.fd, "..", &parent, 0) < 0)
        result = -ESTALE;
    if (result != 0)
        return ef_fail(plan->error, result, "cannot open a bound cgroup: %m");

    const struct ef_fence fence = {.policy_ref.mode = (uint8_t)change->image->policy.mode,
                                   .origin = EF_ORIGIN_BINDING,
                                   .maker = parent.st_uid};

    result = ef_fences_add(plan->registry, &cgroup, change->image, fence, &entry, plan->error);
    plan->changed += result == 0;
    plan->unbound += result == -EDQUOT;
    /* -EEXIST: the kernel has just bound it by the old bindings. The second pass swaps it. */
    return result == -EEXIST ? 0 : result;
}

static int apply_change(struct plan *plan, const struct change *change)
{
    struct ef_fence_entry *entry = ef_registry_find(plan->registry, change->fence);

    if (!entry)
        return bind_cgroup(plan, change);
    plan->changed++;
    if (change->image)
        return ef_fences_swap(plan->registry, entry, change->image, change->origin, plan->error);
    ef_guard_remove_fence(plan->registry->guard, change->fence);
    return 0;
}

/* Goes on after a failure, which only a full map causes, and returns the first. */
static int apply_changes(struct plan *plan)
{
    struct ef_error first = {""};
    int failure = 0;

    plan->unbound = 0;
    for (size_t i = 0; i < plan->change_count; i++) {
        int result = apply_change(plan, &plan->changes[i]);

        if (result < 0 && result != -ESTALE && failure == 0) {
            failure = result;
            first = *plan->error;
        }
    }
    free(EF_TAKE(plan->changes));
    plan->change_count = 0;
    *plan->error = first;
    return failure;
}

static int apply(struct plan *plan, struct ef_bound *bound, struct ef_drain *drain)
{
    ef_bound_switch(plan->registry, bound, &plan->next);
    plan->bound = bound;

    int result = apply_changes(plan);
    const struct ef_error first = *plan->error;

    /* A second pass, because cgroups that were made since the plan have had the old bindings. */
    ef_drain_all(drain);

    int second = plan_bound_cgroups(plan);

    if (second == 0)
        second = apply_changes(plan);
    __atomic_fetch_add(&plan->registry->guard->state->unbound, plan->unbound, __ATOMIC_SEQ_CST);
    if (result < 0)
        *plan->error = first;
    return result < 0 ? result : second;
}

int ef_reload(struct ef_registry *registry, struct ef_bound *bound, struct ef_drain *drain,
              json_t *answer, struct ef_error *error)
{
    EF_AUTO(clear_plan)
    struct plan plan = {.registry = registry, .error = error, .policies.registry = registry};
    json_t *kept = json_array();
    int result = load_bindings(&plan);

    json_object_set_new(answer, "kept", kept);
    if (result == 0)
        result = plan_tags(&plan, kept);
    if (result == 0)
        result = plan_bound_cgroups(&plan);
    if (result == 0)
        result = apply(&plan, bound, drain);
    json_object_set_new(answer, "changed", json_integer((json_int_t)plan.changed));
    json_object_set_new(answer, "bindings", json_integer((json_int_t)bound->bindings.count));
    return result;
}

void ef_reload_at_start(struct ef_registry *registry, struct ef_bound *bound,
                        struct ef_drain *drain)
{
    struct ef_error error;
    EF_AUTO(clear_plan)
    struct plan plan = {.registry = registry,
                        .error = &error,
                        .at_start = true,
                        .policies = {.registry = registry, .files_optional = true}};

    ef_bound_read_record(registry, &plan.earlier);
    if (load_bindings(&plan) < 0) {
        ef_bound_inherit(registry, bound);
        bound->bindings.fault = ef_format("%s; %s", error.text,
                                          registry->guard->state->bindings.word
                                              ? "the bindings that were in force before stay so"
                                              : "no binding applies");
    } else if (apply(&plan, bound, drain) < 0) {
        /* With nothing planned beforehand, the second pass has done all the work. */
        ef_say("warning: not every bound cgroup could be fenced: %s", error.text);
    }
    if (bound->bindings.fault)
        ef_say("warning: %s", bound->bindings.fault);
}

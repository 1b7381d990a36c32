#include "daemon/state/bound.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "control/request.h"
#include "daemon/registry/fences.h"
#include "daemon/registry/images.h"
#include "loader/maps.h"

/*
 * The kernel's tables do not tell which pattern leads to which image, so this file does. Its first
 * line is the id of those tables, and each other one is `IMAGE-ID LINE PATTERN POLICY`.
 */
#define RECORD EF_RUN_FOLDER "/bindings"
#define RECORD_SIZE_MAX (4U << 20)

const char *ef_bound_state_name(enum ef_bound_state state)
{
    static const char *const names[] = {"ok", "last-good", "refusing", "ignored"};
    _Static_assert(EF_COUNT(names) == EF_BOUND_STATE_COUNT, "one for each state");

    return names[state];
}

void ef_bound_clear(struct ef_registry *registry, struct ef_bound *bound)
{
    for (size_t i = 0; bound->policies && i < bound->bindings.count; i++) {
        ef_image_table_release(&registry->images, bound->policies[i].image);
        free(bound->policies[i].errors);
    }
    for (size_t i = 0; i < bound->inherited_count; i++)
        ef_image_table_release(&registry->images, bound->inherited[i]);
    ef_image_table_release(&registry->images, bound->tables);
    ef_bindings_clear(&bound->bindings);
    free(bound->policies);
    free(bound->inherited);
    *bound = (struct ef_bound){0};
}

int ef_bound_load_tables(struct ef_registry *registry, struct ef_bound *bound,
                         struct ef_error *error)
{
    const struct ef_tables *tables = bound->bindings.tables;

    if (!tables)
        return 0;

    EF_FREE struct ef_tables *copy = ef_copy(tables, ef_tables_size(tables));
    union ef_verdict *verdicts = ef_bindings_verdicts(copy);

    for (size_t i = 0; i < tables->verdicts; i++) {
        const struct ef_loaded_image *image =
            verdicts[i].binding ? bound->policies[verdicts[i].binding - 1].image : NULL;

        verdicts[i].policy_ref =
            image ? ef_fences_new_ref(registry, image, image->policy.mode).word : 0;
    }
    return ef_images_store(registry, &(struct ef_upload){.tables = copy}, &bound->tables, error);
}

/* Without the record, a later daemon looks for a last good image among the fences instead. */
static void write_record(const struct ef_bound *bound)
{
    EF_AUTO(ef_strings_clear) struct ef_strings lines = {0};

    unlink(RECORD);
    if (!bound->tables)
        return;
    for (size_t i = 0; i < bound->bindings.count; i++) {
        const struct ef_binding *binding = &bound->bindings.items[i];
        const struct ef_bound_policy *policy = &bound->policies[i];

        if (policy->state != EF_BOUND_OK && policy->state != EF_BOUND_LAST_GOOD)
            continue;

        EF_FREE char *line = ef_format("%u %u %s %s\n", policy->image->ref.image, binding->line,
                                       binding->pattern, binding->policy);

        ef_strings_add(&lines, line);
    }

    EF_FREE char *body = ef_strings_join(&lines, "");
    EF_FREE char *text = ef_format("%u\n%s", bound->tables->ref.image, body);

    ef_file_replace(RECORD, 0600, text, strlen(text));
}

static void read_record_line(struct ef_registry *registry, char *line, struct ef_bound *earlier)
{
    const char *id = strsep(&line, " ");
    const char *number = strsep(&line, " ");
    char *pattern = strsep(&line, " ");
    struct ef_loaded_image *image =
        ef_image_table_find(&registry->images, (uint16_t)strtoul(id, NULL, 10));
    size_t count = earlier->bindings.count;

    /* Skip an image whose rules are not known: a new fence needs the mode, which is among them. */
    if (!line || !image || !image->policy.name)
        return;
    EF_APPEND(earlier->policies, count)->image = ef_image_table_hold(&registry->images, image);
    ef_bindings_insert(&earlier->bindings, earlier->bindings.count,
                       &(struct ef_binding){.pattern = pattern,
                                            .policy = line,
                                            .line = (unsigned)strtoul(number, NULL, 10)});
}

void ef_bound_read_record(struct ef_registry *registry, struct ef_bound *earlier)
{
    EF_FREE char *text = NULL;

    if (ef_file_read(AT_FDCWD, RECORD, RECORD_SIZE_MAX, &text, NULL) < 0)
        return;

    char *rest = text;

    if (strtoul(strsep(&rest, "\n"), NULL, 10) != registry->guard->state->bindings.image)
        return;
    for (char *line; (line = strsep(&rest, "\n"));)
        read_record_line(registry, line, earlier);
}

void ef_bound_switch(struct ef_registry *registry, struct ef_bound *current, struct ef_bound *next)
{
    uint64_t word = next->tables ? next->tables->ref.word : 0;

    for (size_t i = 0; i < next->bindings.count; i++) {
        const struct ef_binding *binding = &next->bindings.items[i];

        if (!binding->ignored)
            ef_guard_watch_level(registry->guard, ef_binding_level(binding->pattern));
    }
    __atomic_store_n(&registry->guard->state->bindings.word, word, __ATOMIC_SEQ_CST);
    ef_bound_clear(registry, current);
    *current = *next;
    *next = (struct ef_bound){0};
    write_record(current);
    ef_cgroup_await_mkdirs();
}

void ef_bound_inherit(struct ef_registry *registry, struct ef_bound *bound)
{
    struct ef_loaded_image *image = NULL;

    bound->inherited = ef_alloc(registry->images.count + 1, sizeof(struct ef_loaded_image *));
    TAILQ_FOREACH (image, &registry->images.all, all) {
        if (image->owner == 0 || image->owner == EF_OWNER_UNKNOWN)
            bound->inherited[bound->inherited_count++] =
                ef_image_table_hold(&registry->images, image);
    }
}

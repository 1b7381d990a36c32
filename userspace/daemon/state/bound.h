/* A set of bindings with their images: the set that is in force, or one that is to replace it. */
#pragma once

#include "bindings/bindings.h"
#include "daemon/registry/registry.h"

enum ef_bound_state {
    EF_BOUND_OK,
    EF_BOUND_LAST_GOOD, /* the binding is broken, and goes on with the image that it had */
    EF_BOUND_REFUSING,  /* it is broken and had none, so its cgroups can execute nothing */
    EF_BOUND_IGNORED,   /* it is broken, and matches nothing */
    EF_BOUND_STATE_COUNT,
};

struct ef_bound_policy {
    enum ef_bound_state state;
    struct ef_loaded_image *image; /* NULL if the binding is ignored */
    char *errors;                  /* why its policy could not be used, or NULL */
};

/* A zeroed one has no bindings. */
struct ef_bound {
    struct ef_bindings bindings;
    struct ef_bound_policy *policies; /* one for each item of `bindings` */
    struct ef_loaded_image *tables;   /* the kernel's copy of the patterns, or NULL */
    /* While an earlier daemon's bindings stay in force, a reference to each image they may need. */
    struct ef_loaded_image **inherited;
    size_t inherited_count;
};

const char *ef_bound_state_name(enum ef_bound_state state);

/* Releases the images. The kernel's bindings stay as they are. */
void ef_bound_clear(struct ef_registry *registry, struct ef_bound *bound);

/* Loads the tables that lead a new cgroup's path to its binding's image, without using them yet. */
int ef_bound_load_tables(struct ef_registry *registry, struct ef_bound *bound,
                         struct ef_error *error);

/*
 * Has the kernel bind new cgroups by `next`, and moves that into `current`. When this returns, each
 * cgroup that the earlier bindings were applied to can be seen, and has been announced.
 */
void ef_bound_switch(struct ef_registry *registry, struct ef_bound *current, struct ef_bound *next);

/* Leaves in force whatever bindings the kernel has. */
void ef_bound_inherit(struct ef_registry *registry, struct ef_bound *bound);

/*
 * Reads those of an earlier daemon's bindings that have a good image, if they are still in force.
 */
void ef_bound_read_record(struct ef_registry *registry, struct ef_bound *earlier);

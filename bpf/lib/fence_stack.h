/* The fences around the current task, outermost first. */
#pragma once

#include "lib/maps.h"

/* One fence as a hook sees it. It is a copy, so that a swap cannot change it halfway. */
struct ef_fence_view {
    __u64 id;
    union ef_policy_ref policy_ref;
    __u32 owner;
    __u32 starter;
    __u16 level;
    __u8 origin;
    __u8 untracked;
    __u8 overflows; /* it stands for several fences, whose rules therefore cannot be applied */
};

struct ef_fence_stack {
    __u32 count;
    /*
     * There are too many. The last view is then the innermost, enforcing, with no insiders, and
     * with the guards of all the fences that it stands for.
     */
    __u32 overflows;
    struct ef_fence_view views[EF_NESTING_MAX];
};

/* Returns the number of views. */
int ef_stack_find(struct ef_fence_stack *stack);

/* Counts up to `holder->count`. It is unrolled, since the verifier needs constant indices. */
#define EF_EACH_FENCE(holder, index)                                                               \
    _Pragma("unroll") for (__u32(index) = 0; (index) < EF_NESTING_MAX;                             \
                           (index)++) if ((index) < (holder)->count)

EF_INLINE bool ef_view_enforces(const struct ef_fence_view *view)
{
    return view->policy_ref.mode != EF_MODE_AUDIT;
}

EF_INLINE bool ef_view_seals(const struct ef_fence_view *view)
{
    return view->policy_ref.guards & EF_GUARD_SEAL;
}

/*
 * A user's policy must neither influence a privileged program, by what it strips or refuses, nor
 * learn that program's environment. So it is applied only to tasks that are, and stay, the user's
 * own.
 */
int ef_view_may_judge(const struct ef_fence_view *view);

EF_INLINE struct cgroup *ef_cgroup_ancestor(struct cgroup *cgroup, __u32 level)
{
    struct cgroup *ancestor = NULL;
    __u64 array = EF_ADDRESS(cgroup) + bpf_core_field_offset(struct cgroup, ancestors);

    if (level <= (__u32)BPF_CORE_READ(cgroup, level))
        bpf_probe_read_kernel(&ancestor, sizeof(void *), EF_POINTER(void *, array) + level);
    return ancestor;
}

/* A failed read yields id 0, so what cannot be read lies outside. */
EF_INLINE bool ef_cgroup_is_within(struct cgroup *cgroup, __u64 fence, __u32 level)
{
    struct cgroup *ancestor = ef_cgroup_ancestor(cgroup, level);

    return BPF_CORE_READ(ancestor, kn, id) == fence;
}

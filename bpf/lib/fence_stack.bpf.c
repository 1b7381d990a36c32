#include "lib/fence_stack.h"
#include "lib/load.h"
#include "lib/task.h"

struct search {
    const struct ef_state *host;
    struct ef_fence_stack *stack;
};

/* Searches from the root down: a process could escape a bounded walk upwards by nesting cgroups. */
static long visit_level(__u32 index, struct search *search)
{
    struct ef_fence_stack *stack = search->stack;
    __u32 level = (index + 1) % EF_LEVELS;

    if (!search->host->tagged[level])
        return EF_LOOP_NEXT;

    __u64 id = bpf_get_current_ancestor_cgroup_id((int)level);

    if (id == 0)
        return EF_LOOP_STOP;

    const struct ef_fence *fence = bpf_map_lookup_elem(&fences, &id);

    if (!fence)
        return EF_LOOP_NEXT;

    union ef_policy_ref policy_ref = {.word = *(const volatile __u64 *)&fence->policy_ref.word};
    __u64 slot = stack->count;

    if (slot >= EF_NESTING_MAX) {
        slot = EF_NESTING_MAX - 1;
        stack->overflows = true;
        policy_ref.mode = EF_MODE_ENFORCE;
        policy_ref.epoch = 0;
        policy_ref.guards |= stack->views[EF_NESTING_MAX - 1].policy_ref.guards;
    }
    stack->views[slot] = (struct ef_fence_view){
        .id = id,
        .policy_ref = policy_ref,
        .owner = fence->owner,
        .starter = fence->starter,
        .level = (__u16)level,
        .origin = fence->origin,
        .untracked = fence->untracked != 0,
        .overflows = (__u8)stack->overflows,
    };
    stack->count = (__u32)slot + 1;
    return EF_LOOP_NEXT;
}

EF_GLOBAL int ef_stack_find(struct ef_fence_stack *stack)
{
    struct search search = {ef_map_only_value(&state), stack};

    if (!search.host || !stack)
        return 0;
    stack->count = 0;
    stack->overflows = false;
    bpf_loop(search.host->deepest, visit_level, &search, 0);
    return (int)stack->count;
}

/* Returns who made the outermost user namespace around this one, which is not the host's own. */
EF_INLINE __u32 namespace_maker(struct user_namespace *space)
{
    for (int i = 0; i < NAMESPACE_DEPTH_MAX && BPF_CORE_READ(space, level) > 1; i++)
        space = BPF_CORE_READ(space, parent);
    return BPF_CORE_READ(space, owner.val);
}

EF_GLOBAL int ef_view_may_judge(const struct ef_fence_view *view)
{
    if (!view || view->owner == 0)
        return view != NULL;

    struct task_struct *task = ef_current_task();
    /*
     * Use `real_cred`: overlayfs swaps `cred` for its mounter's in the middle of the task's call.
     */
    const struct cred *cred = EF_LOAD(task, real_cred);

    /*
     * A rootless container is judged if the fence's owner made its user namespace. That user has
     * every right there already.
     */
    if (view->origin == EF_ORIGIN_CONTAINER && BPF_CORE_READ(cred, user_ns, level) > 0)
        return namespace_maker(BPF_CORE_READ(cred, user_ns)) == view->owner;
    return (EF_LOAD(task, atomic_flags) & PFA_NO_NEW_PRIVS_MASK) &&
           EF_LOAD(cred, uid.val) == view->owner && EF_LOAD(cred, euid.val) == view->owner &&
           EF_LOAD(cred, suid.val) == view->owner;
}

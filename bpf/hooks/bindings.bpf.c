/*
 * Makes a fence of each new cgroup that a binding matches, and removes a fence with its cgroup.
 * Neither needs the daemon. The kernel calls both tracepoints under one spinlock, so they are never
 * skipped, and can share `fence`.
 */
#include <linux/magic.h>

#include "lib/accounts.h"
#include "lib/fences.h"
#include "lib/hook.h"
#include "lib/scratch.h"
#include "lib/task.h"

#include <bpf/bpf_tracing.h>

#define PIECE_SIZE 32
#define STEPS_MAX (EF_LEVELS * (PAGE_SIZE_MIN / PIECE_SIZE + 2))

static struct ef_fence fence;

/* The tracepoint's own path is cut at 1,023 bytes, so the matcher is fed the names one by one. */
struct reading {
    __u64 number; /* see lib/scratch.h */
    __u64 parent;
    __u64 name;
    __u64 position;
    __u64 level;  /* of the name that is being fed */
    __u64 offset; /* within that name */
    __u64 policy_ref;
    __u8 piece[PIECE_SIZE + 8];
};

EF_SCRATCH(reading, struct reading);
static struct reading tracepoints_reading;

struct search {
    struct ef_matcher matcher;
    struct reading *reading;
};

EF_INLINE void feed(const struct search *search, __u64 length)
{
    struct reading *reading = search->reading;

    reading->position = ef_tables_feed(search->matcher.tables, search->matcher.capacity,
                                       reading->position, reading->piece, length);
}

/* Returns NULL after the last. */
EF_INLINE const char *name_at_level(const struct reading *reading)
{
    struct cgroup *parent = EF_POINTER(struct cgroup, reading->parent);
    struct cgroup *ancestor = ef_cgroup_ancestor(parent, (__u32)reading->level);

    if (reading->level == (__u64)BPF_CORE_READ(parent, level) + 1)
        return EF_POINTER(char, reading->name);
    return BPF_CORE_READ(ancestor, kn, name);
}

static long feed_step(__u32 index EF_UNUSED, const struct search *search)
{
    struct reading *reading = search->reading;
    const char *name = name_at_level(reading);

    if (reading->offset == 0) {
        reading->piece[0] = name ? '/' : '\0';
        feed(search, 1);
    }
    if (!name || reading->position >= search->matcher.tables->states)
        return EF_LOOP_STOP;

    __u64 length =
        (__u64)bpf_probe_read_kernel_str(reading->piece, PIECE_SIZE + 1, name + reading->offset) -
        1;

    EF_OPAQUE(length);
    if (length > PIECE_SIZE)
        return EF_LOOP_STOP;
    reading->offset = length == PIECE_SIZE ? reading->offset + PIECE_SIZE : 0;
    reading->level += length != PIECE_SIZE;
    feed(search, length);
    return EF_LOOP_NEXT;
}

/*
 * Sets `policy_ref` for the child of that name, to 0 if no binding matches it. Returns false if it
 * cannot tell.
 */
EF_GLOBAL int ef_binding_find(struct reading *reading, __u64 parent, __u64 name, __u64 bindings)
{
    struct search search = {ef_matcher_of((union ef_policy_ref){.word = bindings}), reading};

    if (!reading || !search.matcher.tables)
        return false;
    reading->parent = parent;
    reading->name = name;
    reading->position = search.matcher.tables->start[EF_START_PATH];
    reading->level = 1;
    reading->offset = 0;
    bpf_loop(STEPS_MAX, feed_step, &search, 0);

    const union ef_verdict *verdict =
        ef_tables_verdict(search.matcher.tables, search.matcher.capacity, reading->position);

    reading->policy_ref = verdict ? verdict->policy_ref : 0;
    return verdict != NULL;
}

/* Whether the current task may make one more bound cgroup. */
EF_GLOBAL int ef_bindings_have_room(void)
{
    struct ef_state *host = ef_map_only_value(&state);
    __u32 user = (__u32)ef_account_user(EF_ADDRESS(ef_current_task()));

    return host && host->fences < EF_FENCES_MAX &&
           (user == 0 || (ef_account_of(host, user)->bound < EF_BOUND_PER_USER &&
                          host->all_users.bound < EF_BOUND_OF_USERS));
}

/*
 * Enforces the quota of bound cgroups at path_mkdir, since the tracepoint cannot make a mkdir fail.
 * If the kernel skips this check, the cgroup is bound all the same, up to EF_BOUND_OF_USERS_MAX.
 */
EF_INLINE int make_cgroup(const __u64 *arguments, struct ef_attempt *attempt EF_UNUSED)
{
    struct dentry *dentry =
        EF_POINTER(struct dentry, ef_address_of(EF_POINTER(void, arguments[1])));
    const struct ef_state *host = ef_map_only_value(&state);

    if (!host || host->bindings.word == 0 ||
        BPF_CORE_READ(dentry, d_sb, s_magic) != CGROUP2_SUPER_MAGIC || ef_bindings_have_room())
        return 0;

    struct kernfs_node *folder = BPF_CORE_READ(dentry, d_parent, d_inode, i_private);
    struct reading *reading = ef_scratch_at(
        &reading_pool, &reading_spares, (__u32)ef_scratch_claim(&reading_pool, &reading_spares));

    if (!reading)
        return -EDQUOT;

    bool is_bound =
        !ef_binding_find(reading, EF_ADDRESS(BPF_CORE_READ(folder, priv)),
                         EF_ADDRESS(BPF_CORE_READ(dentry, d_name.name)), host->bindings.word) ||
        reading->policy_ref != 0;

    ef_scratch_release(&reading_spares, &reading->number);
    return is_bound ? -EDQUOT : 0;
}

EF_HOOK_SKIPPABLE(make_cgroup, "path_mkdir", "security_path_mkdir")

/* Runs before the new folder can be seen, so no process is ever in a bound cgroup unfenced. */
SEC("tp_btf/cgroup_mkdir")
int BPF_PROG(follow_mkdir, struct cgroup *cgroup)
{
    struct ef_state *host = ef_map_only_value(&state);
    __u32 level = (__u32)BPF_CORE_READ(cgroup, level);
    __u64 id = BPF_CORE_READ(cgroup, kn, id);
    int result = -ENOENT;

    if (!host || BPF_CORE_READ(cgroup, root, hierarchy_id) != 0 || level >= EF_LEVELS)
        return 0;

    __u64 bindings = *(const volatile __u64 *)&host->bindings.word;

    if (bindings == 0)
        return 0;
    bpf_probe_read_kernel(&fence, sizeof(fence), zeroes);

    struct cgroup *made = EF_POINTER(struct cgroup, ef_address_of(cgroup));

    if (ef_binding_find(&tracepoints_reading, EF_ADDRESS(ef_cgroup_ancestor(made, level - 1)),
                        EF_ADDRESS(BPF_CORE_READ(made, kn, name)), bindings)) {
        fence.policy_ref.word = tracepoints_reading.policy_ref;
        if (fence.policy_ref.word == 0)
            return 0;
        fence.level = (__u16)level;
        fence.origin = EF_ORIGIN_BINDING;
        fence.maker = (__u32)ef_account_user(EF_ADDRESS(ef_current_task()));
        result = ef_fence_add(id, &fence);
    }
    if (result == 0)
        ef_fence_notify(id, &fence, EF_RECORD_FENCE_MADE);
    else if (result != -EEXIST) /* made by the other build, during an upgrade */
        __sync_fetch_and_add(&host->unbound, 1);
    return 0;
}

SEC("tp_btf/cgroup_rmdir")
int BPF_PROG(follow_rmdir, struct cgroup *cgroup)
{
    if (BPF_CORE_READ(cgroup, root, hierarchy_id) == 0)
        ef_fence_remove(BPF_CORE_READ(cgroup, kn, id), &fence);
    return 0;
}

#include "lib/container.h"
#include "lib/path.h"
#include "lib/registers.h"

/*
 * Whether the task runs a known init. Its file name suffices, since a process that had the grants
 * chose to execute this file, and passed them to it.
 */
EF_INLINE bool runs_init(struct task_struct *task)
{
    struct dentry *dentry = BPF_CORE_READ(task, mm, exe_file, f_path.dentry);
    char name[sizeof("docker-init") + 1];

    if (EF_DENTRY_NAME(name, dentry) < 0)
        return false;
    return EF_NAME_IS(name, "tini") || EF_NAME_IS(name, "tini-static") ||
           EF_NAME_IS(name, "docker-init") || EF_NAME_IS(name, "catatonit") ||
           EF_NAME_IS(name, "dumb-init");
}

EF_GLOBAL int ef_container_follow_init(const struct ef_process *parent, __u64 address)
{
    for (int i = 0; parent && i < EF_NESTING_MAX; i++) {
        __u64 id = parent->fence_states[i].fence;
        bool keeps = parent->fence_states[i].kept || (parent->fence_states[i].role & EF_ROLE_KEPT);
        const struct ef_fence *fence = keeps ? bpf_map_lookup_elem(&fences, &id) : NULL;

        if (!fence || fence->origin != EF_ORIGIN_CONTAINER || !runs_init(ef_current_task()))
            continue;

        struct ef_process *child = ef_process_of(EF_POINTER(struct task_struct, address));

        if (child) {
            child->fence_states[i].kept = parent->fence_states[i].kept;
            child->fence_states[i].role = parent->fence_states[i].role;
        }
    }
    return 0;
}

/* The runtime's `exec` stays outside, and its child has the same root until it enters. */
EF_GLOBAL int ef_container_sees_runtime(const struct ef_fence_view *view)
{
    struct task_struct *task = ef_current_task();
    struct task_struct *parent = BPF_CORE_READ(task, real_parent);

    return view &&
           !ef_cgroup_is_within(BPF_CORE_READ(parent, cgroups, dfl_cgrp), view->id, view->level) &&
           BPF_CORE_READ(task, fs, root.mnt) == BPF_CORE_READ(parent, fs, root.mnt);
}

/* The 32-bit calls with the same number ask for no access to another task. */
EF_GLOBAL int ef_container_is_joining(void)
{
    const struct pt_regs *regs =
        EF_POINTER(struct pt_regs, bpf_task_pt_regs(bpf_get_current_task_btf()));

    return EF_SYSTEM_CALL_IN(regs) == EF_CALL_SETNS;
}

/* Goes through the mounts of a namespace, as they are now. */
#pragma once

#include "lib/load.h"
#include "lib/task.h"

/* A namespace has at most 100,000 mounts, unless root raises that, and each takes two steps. */
#define EF_MOUNT_STEPS_MAX 400000

struct ef_mount_walk {
    __u64 root;
    __u64 mount; /* a struct mount, or 0 at the end */
    __u64 has_children_left;
    __u64 file_system;
};

EF_INLINE struct mnt_namespace *ef_namespace_of(struct task_struct *task)
{
    struct nsproxy *spaces = EF_LOAD(task, nsproxy);

    return EF_LOAD(spaces, mnt_ns);
}

/* That of the host's first process. No task in a fence can change it without privilege. */
EF_INLINE struct mnt_namespace *ef_host_namespace(void)
{
    struct pid *pid = EF_LOAD(ef_current_task(), thread_pid);
    struct pid_namespace *host = EF_LOAD(pid, numbers[0].ns);

    return ef_namespace_of(EF_LOAD(host, child_reaper));
}

EF_INLINE void ef_mount_walk_start(struct ef_mount_walk *walk, __u64 space, __u64 file_system)
{
    walk->root = walk->mount = EF_ADDRESS(EF_LOAD(EF_POINTER(struct mnt_namespace, space), root));
    walk->has_children_left = true;
    walk->file_system = file_system;
}

/* Takes one step. Returns whether that has led to a further mount of the file system. */
int ef_mount_walk_step(struct ef_mount_walk *walk);

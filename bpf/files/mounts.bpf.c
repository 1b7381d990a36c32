#include "files/mounts.h"

/*
 * No lock is held, so a mount may be taken away under the walk. It is then its own parent, and the
 * walk begins again. Its memory stays readable, since the kernel frees mounts through RCU.
 */
EF_GLOBAL int ef_mount_walk_step(struct ef_mount_walk *walk)
{
    if (!walk)
        return false;

    struct mount *mount = EF_POINTER(struct mount, walk->mount);
    struct mount *parent = walk->has_children_left ? mount : EF_LOAD(mount, mnt_parent);

    if (!walk->has_children_left && (parent == mount || !parent)) {
        walk->mount = walk->mount == walk->root ? 0 : walk->root;
        walk->has_children_left = true;
        return false;
    }

    __u64 head = EF_ADDRESS(parent) + bpf_core_field_offset(struct mount, mnt_mounts);
    __u64 next =
        walk->has_children_left ? ef_load(head) : EF_ADDRESS(EF_LOAD(mount, mnt_child.next));

    walk->has_children_left = next != head;
    if (next == head) {
        walk->mount = EF_ADDRESS(parent);
        return false;
    }
    mount = EF_CONTAINER(next, struct mount, mnt_child);
    walk->mount = EF_ADDRESS(mount);
    return EF_ADDRESS(EF_LOAD(mount, mnt.mnt_sb)) == walk->file_system;
}

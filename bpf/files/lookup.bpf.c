/*
 * The tables know the mounts that there were when the policy was loaded, by their devices. That
 * leaves out what was mounted later, as a home often is, and NFS, which does not tell where in a
 * file system its mounts lie. For those, the file is also looked up by each path that leads to it
 * now. The path by which the task came would not do: a task can forge that with a mount of its own,
 * and the hooks for renaming and deleting are not told it.
 */
#include <linux/magic.h>

#include "files/inodes.h"
#include "files/lookup.h"
#include "lib/maps.h"

#define VBOXSF_SUPER_MAGIC 0x786f4256
#define KNOWN_MOUNTS_MAX 8192

struct mounts_key {
    __u64 policy_ref;
    __u64 space;
    __u64 file_system;
    __u64 question;
};

/*
 * The namespace's `event` at a time when the tables knew every mount of the file system that
 * matters. While that is unchanged, an open need not go through the mounts.
 */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, KNOWN_MOUNTS_MAX);
    __type(key, struct mounts_key);
    __type(value, __u64);
} known_mounts SEC(".maps");

EF_GLOBAL int ef_dentry_ignores_case(__u64 dentry)
{
    struct super_block *file_system = ef_file_system_of(dentry);

    /* Here it is up to the server, which does not say. The dentry has the name as it was typed. */
    switch (EF_LOAD(file_system, s_magic)) {
    case V9FS_MAGIC:
    case CIFS_SUPER_MAGIC:
    case SMB2_SUPER_MAGIC:
    case NFS_SUPER_MAGIC:
    case FUSE_SUPER_MAGIC:
    case VBOXSF_SUPER_MAGIC:
        return true;
    default:
        /* FAT, and those with `casefold`, hash names in their own way. */
        return (EF_LOAD(EF_POINTER(struct dentry, dentry), d_flags) & DCACHE_OP_HASH) != 0;
    }
}

/* The first rule that is found decides, but for a mask. Unless `may_open`, no `show` is taken. */
EF_GLOBAL int ef_verdict_merge(struct ef_path_verdict *verdict, const struct ef_path_verdict *found,
                               __u32 may_open)
{
    if (!verdict || !found)
        return false;

    __u8 flags = verdict->flags;

    if (ef_path_guard_outranks(found, verdict) ||
        (may_open && found->access == EF_PATH_SHOWN && !ef_path_has_rule(verdict)))
        *verdict = *found;
    else if (!ef_path_has_rule(verdict) && !(flags & EF_PATH_FLAGS_RESTRICTED))
        verdict->rule = found->rule;
    verdict->flags = flags | found->flags;
    return true;
}

EF_GLOBAL int ef_lookup_by_device(struct ef_lookup *lookup, __u64 dentry, __u32 question)
{
    if (!lookup)
        return false;
    lookup->dentry = dentry;
    lookup->walk.question = question;
    if (!ef_path_text_find(&lookup->walk, dentry, 0, EF_FORM_DEVICE) ||
        !ef_path_text_match(&lookup->walk, '\0'))
        return false;
    if (question & EF_ASK_FOLDED)
        return ef_verdict_merge(&lookup->verdict, &lookup->walk.verdict, true);
    lookup->verdict = lookup->walk.verdict;
    return true;
}

/*
 * Two texts that lead to one position get the same verdicts from there on. A mount is known if its
 * path and its device's text do. One with no rule below it is as good.
 */
EF_INLINE bool is_new_mount(struct ef_path_text_walk *walk, __u64 mount)
{
    __u64 root = EF_ADDRESS(EF_LOAD(EF_POINTER(struct mount, mount), mnt.mnt_root));
    __u32 type = ef_mode_of(ef_inode_of(root)) & S_IFMT;
    __u32 ending = type == S_IFDIR ? '/' : '\0';

    /* Sandboxes mount /dev/null over a secret, which must not hide /dev/null itself. */
    if (type == S_IFCHR || !ef_path_text_find(walk, root, mount, EF_FORM_PATH))
        return false;
    if (ef_path_text_match(walk, ending) && !ef_path_has_rule(&walk->verdict) &&
        !(walk->verdict.flags & EF_PATH_FLAGS_RESTRICTED))
        return false;

    __u64 position = walk->position;

    if (!ef_path_text_find(walk, root, 0, EF_FORM_DEVICE))
        return true;
    ef_path_text_match(walk, ending);
    return walk->position != position;
}

static long look_up_step(__u32 index EF_UNUSED, struct ef_lookup **loop)
{
    struct ef_lookup *lookup = *loop;

    if (!ef_mount_walk_step(&lookup->mounts))
        return lookup->mounts.mount ? EF_LOOP_NEXT : EF_LOOP_STOP;
    if (!is_new_mount(&lookup->walk, lookup->mounts.mount))
        return EF_LOOP_NEXT;
    lookup->met_new_mount = true;
    if (!ef_path_text_find(&lookup->walk, lookup->dentry, lookup->mounts.mount, EF_FORM_PATH))
        return EF_LOOP_NEXT;
    if (ef_path_text_match(&lookup->walk, '\0'))
        ef_verdict_merge(&lookup->verdict, &lookup->walk.verdict, (__u32)lookup->in_host);
    else
        lookup->failed = true;
    return EF_LOOP_NEXT;
}

EF_INLINE __u64 number_of(__u64 space)
{
    if (bpf_core_field_exists(struct mnt_namespace___with_seq, seq))
        return EF_LOAD(EF_POINTER(struct mnt_namespace___with_seq, space), seq);
    return EF_LOAD(EF_POINTER(struct mnt_namespace___with_id, space), ns.ns_id);
}

EF_GLOBAL int ef_mounts_are_known(__u64 policy_ref, __u64 space, __u64 file_system, __u64 question)
{
    const struct mounts_key key = {policy_ref, number_of(space), file_system, question};
    const __u64 *known = bpf_map_lookup_elem(&known_mounts, &key);

    return known && *known == EF_LOAD(EF_POINTER(struct mnt_namespace, space), event);
}

EF_GLOBAL int ef_lookup_by_mounts(struct ef_lookup *lookup, __u64 space, __u32 in_host)
{
    if (!lookup)
        return false;

    const struct mounts_key key = {lookup->walk.policy_ref, number_of(space),
                                   EF_ADDRESS(ef_file_system_of(lookup->dentry)),
                                   lookup->walk.question};
    __u64 event = EF_LOAD(EF_POINTER(struct mnt_namespace, space), event);
    struct ef_lookup *loop = lookup;

    if (ef_mounts_are_known(key.policy_ref, space, key.file_system, key.question))
        return true;
    lookup->in_host = in_host;
    lookup->met_new_mount = lookup->failed = false;
    ef_mount_walk_start(&lookup->mounts, space, key.file_system);
    bpf_loop(EF_MOUNT_STEPS_MAX, look_up_step, &loop, 0);
    if (lookup->failed || lookup->mounts.mount)
        return false;
    if (!lookup->met_new_mount)
        bpf_map_update_elem(&known_mounts, &key, &event, BPF_ANY);
    return true;
}

EF_GLOBAL int ef_lookup_by_name(struct ef_lookup *lookup, __u32 question, __u32 ignores_case)
{
    if (!lookup)
        return false;

    struct ef_path_text_walk *walk = &lookup->walk;

    walk->question = question;
    ef_path_text_find(walk, lookup->dentry, 0, EF_FORM_NAME);
    if (!ef_path_text_match(walk, '\0'))
        return false;
    if (!ignores_case || ef_path_has_rule(&walk->verdict) ||
        (walk->verdict.flags & EF_PATH_FLAGS_RESTRICTED))
        return true;
    walk->question = question | EF_ASK_FOLDED;
    ef_path_text_find(walk, lookup->dentry, 0, EF_FORM_NAME);
    return ef_path_text_match(walk, '\0');
}

static long find_mount_step(__u32 index EF_UNUSED, struct ef_lookup **loop)
{
    struct ef_lookup *lookup = *loop;

    if (!ef_mount_walk_step(&lookup->mounts))
        return lookup->mounts.mount ? EF_LOOP_NEXT : EF_LOOP_STOP;

    int leads_there =
        ef_path_text_find(&lookup->walk, lookup->dentry, lookup->mounts.mount, EF_FORM_PATH);

    EF_OPAQUE(leads_there);
    return leads_there ? EF_LOOP_STOP : EF_LOOP_NEXT;
}

EF_GLOBAL int ef_lookup_find_mount(struct ef_lookup *lookup, __u64 space)
{
    struct ef_lookup *loop = lookup;

    if (!lookup)
        return false;
    ef_mount_walk_start(&lookup->mounts, space, EF_ADDRESS(ef_file_system_of(lookup->dentry)));
    bpf_loop(EF_MOUNT_STEPS_MAX, find_mount_step, &loop, 0);
    return lookup->mounts.mount != 0;
}

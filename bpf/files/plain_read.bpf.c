#include <linux/magic.h>

#include "files/inodes.h"
#include "files/lookup.h"
#include "files/plain_read.h"

#define TOP_PARTS                                                                                  \
    4 /* of a path. Most rules part ways with a project by the third: /home/ann/shop */
#define DEPTH_MAX 24 /* of the file */
#define PART_WORDS 2 /* of each name, with its NUL */

struct reading {
    struct ef_matcher matcher;
    __u64 position;
};

EF_INLINE bool step(struct reading *reading, __u8 byte)
{
    return ef_tables_step(reading->matcher.tables, reading->matcher.capacity, &reading->position,
                          &byte);
}

/*
 * Feeds a slash and the name, and returns whether the matcher wants more after all of that. The
 * kernel aligns a dentry's name, so no load reaches into another page.
 */
EF_INLINE bool feed_name(struct reading *reading, __u64 dentry)
{
    if (!step(reading, '/'))
        return false;

    __u64 name = EF_ADDRESS(EF_LOAD(EF_POINTER(struct dentry, dentry), d_name.name));
    __u64 word = 0;

#pragma unroll
    for (__u32 i = 0; i < PART_WORDS * sizeof(word); i++, word >>= 8) {
        if (i % sizeof(word) == 0)
            word = ef_load(name + i);
        if ((__u8)word == '\0')
            return i > 0;
        if (!step(reading, (__u8)word))
            return false;
    }
    return false;
}

EF_INLINE bool is_unguarded(const struct reading *reading)
{
    const union ef_verdict *verdict =
        ef_tables_verdict(reading->matcher.tables, reading->matcher.capacity, reading->position);

    return verdict && verdict->path.access != EF_PATH_GUARDED;
}

struct top {
    __u64 parts[TOP_PARTS]; /* dentries, from the topmost; 0 past the file itself */
};

/* Returns false if the file lies too deep, or in no known folder. */
EF_GLOBAL int ef_path_top_find(struct top *top, __u64 dentry)
{
    for (__u32 depth = 0; top && depth < DEPTH_MAX; depth++) {
        __u64 parent = EF_ADDRESS(EF_LOAD(EF_POINTER(struct dentry, dentry), d_parent));

        if (parent == dentry)
            return parent &&
                   !(EF_LOAD(EF_POINTER(struct dentry, dentry), d_flags) & DCACHE_DISCONNECTED);
        for (__u32 i = TOP_PARTS - 1; i > 0; i--)
            top->parts[i] = top->parts[i - 1];
        top->parts[0] = dentry;
        dentry = parent;
    }
    return false;
}

/* For a device that has rules. `position` is the matcher's after the device. */
EF_GLOBAL int ef_path_top_is_unguarded(__u64 policy_ref, __u64 position, __u64 dentry)
{
    struct top top = {0};

    if (!ef_path_top_find(&top, dentry))
        return false;

    struct reading reading = {ef_matcher_of((union ef_policy_ref){.word = policy_ref}), position};

    if (!reading.matcher.tables)
        return false;
#pragma unroll
    for (__u32 i = 0; i < TOP_PARTS; i++) {
        if (!top.parts[i] || !feed_name(&reading, top.parts[i]))
            break;
    }
    return is_unguarded(&reading);
}

EF_GLOBAL int ef_view_ignores_read(const struct ef_fence_view *view, __u64 dentry,
                                   __u64 file_system)
{
    if (!view || view->overflows || !ef_view_may_judge(view))
        return false;

    struct reading reading = {ef_matcher_of(view->policy_ref), 0};
    __u8 device[EF_DEVICE_LEAD_SIZE];

    if (!reading.matcher.tables)
        return false;
    reading.position = reading.matcher.tables->start[EF_START_FILE];
    if (step(&reading, EF_LEAD_NAME))
        feed_name(&reading, dentry);
    if (!is_unguarded(&reading))
        return false;
    ef_path_write_device(device, EF_LOAD(EF_POINTER(struct super_block, file_system), s_dev));
    reading.position =
        ef_tables_feed(reading.matcher.tables, reading.matcher.capacity,
                       reading.matcher.tables->start[EF_START_FILE], device, sizeof(device));
    if (!is_unguarded(&reading) &&
        !ef_path_top_is_unguarded(view->policy_ref.word, reading.position, dentry))
        return false;

    __u64 host = EF_ADDRESS(ef_host_namespace());
    __u64 own = EF_ADDRESS(ef_namespace_of(ef_current_task()));

    return ef_mounts_are_known(view->policy_ref.word, host, file_system, 0) &&
           (own == host || ef_mounts_are_known(view->policy_ref.word, own, file_system, 0));
}

EF_GLOBAL int ef_read_is_plain(__u64 file)
{
    struct ef_fence_stack stack;
    __u32 guards = 0;

    __builtin_memset(&stack, 0, sizeof(stack));
    ef_stack_find(&stack);
    EF_EACH_FENCE (&stack, i)
        guards |= stack.views[i].policy_ref.guards;
    if (!(guards & EF_GUARDS_OF_FILES))
        return true;

    const struct ef_state *host = ef_map_only_value(&state);
    __u64 inode = EF_ADDRESS(EF_LOAD(EF_POINTER(struct file, file), f_inode));
    __u64 dentry = EF_ADDRESS(EF_LOAD(EF_POINTER(struct file, file), f_path.dentry));
    struct super_block *file_system = ef_file_system_of(dentry);
    int is_plain = true;

    if ((ef_mode_of(inode) & S_IFMT) == S_IFDIR)
        return true;
    /* A dentry that is its own parent has no name. On Linux 6.1 an overlay's may be another's. */
    if (!host || host->misplaced != 0 || ef_inode_of(dentry) != inode ||
        EF_ADDRESS(EF_LOAD(EF_POINTER(struct dentry, dentry), d_parent)) == dentry ||
        EF_LOAD(file_system, s_magic) == PROC_SUPER_MAGIC || ef_dentry_ignores_case(dentry))
        return false;
    EF_EACH_FENCE (&stack, i) {
        if (stack.views[i].policy_ref.guards & EF_GUARD_PATHS)
            is_plain &= ef_view_ignores_read(&stack.views[i], dentry, EF_ADDRESS(file_system)) != 0;
    }
    return is_plain;
}

#include "files/path_text.h"
#include "lib/load.h"
#include "lib/maps.h"

#define STEPS_MAX (3 + EF_PATH_TEXT_PARTS * (EF_NAME_MAX / EF_PATH_TEXT_PIECE + 2))

static long climb_step(__u32 index EF_UNUSED, struct ef_path_text_walk **loop)
{
    struct ef_path_text_walk *walk = *loop;
    struct dentry *dentry = EF_POINTER(struct dentry, walk->dentry);
    struct mount *mount = EF_POINTER(struct mount, walk->mount);

    if (mount && dentry == EF_LOAD(mount, mnt.mnt_root)) {
        walk->dentry = EF_ADDRESS(EF_LOAD(mount, mnt_mountpoint));
        walk->mount = EF_ADDRESS(EF_LOAD(mount, mnt_parent));
        walk->at_top = walk->mount == EF_ADDRESS(mount);
        return walk->at_top ? EF_LOOP_STOP : EF_LOOP_NEXT;
    }
    walk->dentry = EF_ADDRESS(EF_LOAD(dentry, d_parent));
    if (walk->dentry == EF_ADDRESS(dentry) || !walk->dentry) {
        walk->at_top = !mount && walk->dentry;
        return EF_LOOP_STOP;
    }
    walk->parts[walk->depth++ % EF_PATH_TEXT_PARTS] = EF_ADDRESS(dentry);
    return EF_LOOP_NEXT;
}

EF_GLOBAL int ef_path_text_find(struct ef_path_text_walk *walk, __u64 dentry, __u64 mount,
                                __u32 form)
{
    struct ef_path_text_walk *loop = walk;

    if (!walk)
        return false;
    if (form == EF_FORM_NAME) {
        walk->piece[0] = EF_LEAD_NAME;
        walk->parts[0] = dentry;
        walk->length = walk->depth = 1;
        return true;
    }
    walk->dentry = dentry;
    walk->mount = mount;
    walk->depth = walk->length = walk->at_top = 0;
    bpf_loop(EF_DEPTH_MAX, climb_step, &loop, 0);
    if (form == EF_FORM_PATH)
        return walk->at_top != 0;

    struct dentry *top = EF_POINTER(struct dentry, walk->dentry);
    struct super_block *file_system = EF_LOAD(top, d_sb);

    ef_path_write_device(walk->piece, EF_LOAD(file_system, s_dev));
    walk->length = EF_DEVICE_LEAD_SIZE;
    /* A file handle can lead to a file whose folder the kernel has not looked up. */
    return walk->at_top && !(EF_LOAD(top, d_flags) & DCACHE_DISCONNECTED);
}

/*
 * Puts the next bytes of the text into `piece`. Returns false if there are no more, or they are not
 * known. It is the last of eight frames, which leaves none for EF_LOAD.
 */
EF_GLOBAL int ef_path_text_read_piece(struct ef_path_text_walk *walk)
{
    if (!walk || walk->left == 0 || walk->depth + 1 - walk->left >= EF_PATH_TEXT_PARTS)
        return false;
    if (walk->left == 1) {
        walk->piece[0] = (__u8)walk->ending;
        walk->length = 1;
        walk->left = 0;
        return true;
    }

    struct dentry *dentry =
        EF_POINTER(struct dentry, walk->parts[(walk->left - 2) % EF_PATH_TEXT_PARTS]);
    __u64 slash = walk->offset == 0;

    EF_OPAQUE(slash);
    slash &= 1;
    walk->piece[0] = '/';

    /* With its NUL, and after a slash, this much fills the piece. */
    long size = bpf_probe_read_kernel_str(&walk->piece[slash], EF_PATH_TEXT_PIECE,
                                          BPF_CORE_READ(dentry, d_name.name) + walk->offset);

    walk->length = slash + (__u64)size - 1;
    walk->offset = size == EF_PATH_TEXT_PIECE ? walk->offset + EF_PATH_TEXT_PIECE - 1 : 0;
    walk->left -= size != EF_PATH_TEXT_PIECE;
    for (int i = 0; (walk->question & EF_ASK_FOLDED) && i < EF_PATH_TEXT_PIECE; i++)
        walk->piece[i] = ef_path_fold(walk->piece[i]);
    return size > 0;
}

struct feeding {
    struct ef_matcher matcher;
    struct ef_path_text_walk *walk;
};

static long feed_step(__u32 index EF_UNUSED, const struct feeding *feeding)
{
    const struct ef_tables *tables = feeding->matcher.tables;
    struct ef_path_text_walk *walk = feeding->walk;
    __u64 length = walk->length;
    __u64 position = walk->position;

    if (length > EF_PATH_TEXT_PIECE)
        return EF_LOOP_STOP;
    /* Linux 6.1 can lose that bound, so the loop has a constant one too, which clang must keep. */
    EF_OPAQUE(length);
    for (__u64 i = 0; i < EF_PATH_TEXT_PIECE; i++) {
        __u64 fed = i;

        EF_OPAQUE(fed);
        if (fed >= length ||
            !ef_tables_step(tables, feeding->matcher.capacity, &position, &walk->piece[i]))
            break;
    }
    walk->position = position;
    if (walk->position >= tables->states)
        return EF_LOOP_STOP;

    int has_piece = ef_path_text_read_piece(walk);

    /* clang knows that this is 0 or 1, and would return it inverted. The verifier does not know. */
    EF_OPAQUE(has_piece);
    return has_piece ? EF_LOOP_NEXT : EF_LOOP_STOP;
}

EF_GLOBAL int ef_path_text_match(struct ef_path_text_walk *walk, __u32 ending)
{
    if (!walk)
        return false;

    struct feeding feeding = {ef_matcher_of((union ef_policy_ref){.word = walk->policy_ref}), walk};
    const struct ef_tables *tables = feeding.matcher.tables;

    if (!tables)
        return false;

    __u64 position = tables->start[EF_START_FILE];

    if (walk->question & EF_ASK_PROTECTION)
        ef_tables_step(tables, feeding.matcher.capacity, &position, &(__u8){EF_LEAD_PROTECTION});
    if (walk->question & EF_ASK_FOLDED)
        ef_tables_step(tables, feeding.matcher.capacity, &position, &(__u8){EF_LEAD_FOLDED});
    walk->position = position;
    walk->ending = ending;
    walk->left = walk->depth + 1;
    walk->offset = 0;
    bpf_loop(STEPS_MAX, feed_step, &feeding, 0);

    const union ef_verdict *found =
        ef_tables_verdict(tables, feeding.matcher.capacity, walk->position);

    if (found)
        walk->verdict = found->path;
    return found != NULL;
}

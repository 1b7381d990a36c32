/*
 * The tables know a file, a folder or a socket by texts of four forms:
 *
 *     /home/ann/.aws/config          its real path
 *     #aaiaaaac/ann/.aws/config      its device, and its path within that file system
 *     :/config                       its bare name
 *     @name                          an abstract socket
 *
 * No mount changes the second, so that one has the last word. The compiler derives it from the
 * mounts that there are when a policy is loaded.
 *
 * Up to two bytes before a file's text ask another question:
 *
 *     !    what the `protect` rules say. That answer is in the verdict's flags.
 *     ~    what the rules say if letter case is ignored. The text follows in lower case.
 */
#pragma once

#include "tables.h"

#define EF_LEAD_PROTECTION '!'
#define EF_LEAD_FOLDED '~'
#define EF_LEAD_DEVICE '#'
#define EF_LEAD_NAME ':'
#define EF_DEVICE_LEAD_SIZE 9

enum ef_path_flag {
    EF_PATH_FLAG_GUARDED = 1 << 0, /* it is hidden, granted or lent, even if it is also shown */
    EF_PATH_FLAG_WRITE_PROTECTED = 1 << 1, /* by a rule, or as a replaceable lend client */
    EF_PATH_FLAG_ABOVE = 1 << 2, /* it lies on the way to a path that is guarded or protected */
    EF_PATH_FLAG_ABOVE_SHOWN = 1 << 3, /* it lies on the way to a path that is shown */
    EF_PATH_FLAG_NAMES = 1 << 4,       /* of every path: the policy has rules for bare names */
    EF_PATH_FLAG_FROM_TOOLS = 1 << 5,  /* it is protected from all but the command of `run` */
    EF_PATH_FLAGS_ALL = (1 << 6) - 1,
    EF_PATH_FLAGS_RESTRICTED =
        EF_PATH_FLAG_WRITE_PROTECTED | EF_PATH_FLAG_FROM_TOOLS | EF_PATH_FLAG_ABOVE,
};

/*
 * Before its exec, `run` makes a file the fence's own by opening it to read with this flag, which
 * otherwise means nothing for a reader. It is O_DSYNC.
 */
#define EF_OPEN_TO_ADOPT 010000

EF_INLINE __u8 ef_path_fold(__u8 byte)
{
    /* The sum has its top bit set for a capital letter alone. A branch would slow the verifier. */
    return byte | (__u8)((('A' - 1U - byte) & (byte - 'Z' - 1U)) >> 31 << 5);
}

/*
 * Writes the start of the second form. `device` is as the kernel numbers it: major << 20 | minor.
 */
EF_INLINE void ef_path_write_device(__u8 *text, __u32 device)
{
    text[0] = EF_LEAD_DEVICE;
    for (int i = 1; i < EF_DEVICE_LEAD_SIZE; i++, device <<= 4)
        text[i] = (__u8)('a' + (device >> 28));
}

EF_INLINE _Bool ef_path_has_rule(const struct ef_path_verdict *path)
{
    return path->access == EF_PATH_SHOWN || path->access == EF_PATH_GUARDED;
}

/* The tables of a fence from state version 2 have EF_NO_BIT in that byte. */
EF_INLINE _Bool ef_path_is_masked(const struct ef_path_verdict *path)
{
    return path->mask != EF_NOT_MASKED && path->mask != EF_NO_BIT;
}

/* Whether `found` takes the place of what another text of the same file has given. */
EF_INLINE _Bool ef_path_guard_outranks(const struct ef_path_verdict *found,
                                       const struct ef_path_verdict *known)
{
    return found->access == EF_PATH_GUARDED &&
           (!ef_path_has_rule(known) || (ef_path_is_masked(known) && !ef_path_is_masked(found)));
}

/*
 * Whether a regular file's bare name decides, and not its path. A `show` of either opens the file.
 * Otherwise a rule for the path comes first, so that one `.env` can be granted, unless it masks.
 */
EF_INLINE _Bool ef_path_name_decides(const struct ef_path_verdict *path,
                                     const struct ef_path_verdict *name)
{
    return name->access == EF_PATH_SHOWN || ef_path_guard_outranks(name, path);
}

/* The same for the answers to EF_LEAD_PROTECTION, of which the stricter decides. */
EF_INLINE _Bool ef_path_name_protects(const struct ef_path_verdict *path,
                                      const struct ef_path_verdict *name)
{
    return path->access != EF_PATH_SHOWN &&
           (name->access == EF_PATH_SHOWN || ((name->flags & EF_PATH_FLAGS_RESTRICTED) &&
                                              !(path->flags & EF_PATH_FLAG_WRITE_PROTECTED)));
}

EF_INLINE _Bool ef_path_is_closed(const struct ef_path_verdict *path, __u64 held)
{
    return path->access == EF_PATH_GUARDED && !(held & path->granted);
}

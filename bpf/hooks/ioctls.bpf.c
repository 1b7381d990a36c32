/* Guards the two sorts of ioctl that get around a fence. */
#include <linux/magic.h>

#include "lib/hook.h"

/* Refused under `seal`: the shell outside would run the typed input once the fence has gone. */
#define TIOCSTI 0x5412   /* types one byte */
#define TIOCLINUX 0x541c /* on a console, can select text and paste it */

/*
 * Under rules for paths. A subvolume's owner may make a snapshot of it, where each hidden file has
 * another path, and may delete it with all that it holds. btrfs asks no other hook about these.
 */
#define BTRFS_IOC_SNAP_CREATE 0x50009401
#define BTRFS_IOC_SUBVOL_CREATE 0x5000940e
#define BTRFS_IOC_SNAP_DESTROY 0x5000940f
#define BTRFS_IOC_SNAP_CREATE_V2 0x50009417
#define BTRFS_IOC_SUBVOL_CREATE_V2 0x50009418
#define BTRFS_IOC_SNAP_DESTROY_V2 0x5000943f

/* Reports the attempt to each fence that has this enum ef_optional_guard. Returns any refusal. */
EF_GLOBAL int ef_ioctl_refused(const struct ef_attempt *attempt, __u32 guard)
{
    struct ef_fence_stack stack = {0};
    int refused = false;

    ef_stack_find(&stack);
    EF_EACH_FENCE (&stack, i) {
        if (stack.views[i].policy_ref.guards & guard)
            refused |= ef_attempt_object(attempt, &stack.views[i]);
    }
    return refused;
}

EF_INLINE int control_device(const __u64 *arguments, struct ef_attempt *attempt)
{
    struct file *file = EF_POINTER(struct file, arguments[0]);

    switch ((__u32)arguments[1]) {
    case TIOCSTI:
    case TIOCLINUX:
        attempt->kind = EF_KIND_TERMINAL;
        return ef_ioctl_refused(attempt, EF_GUARD_SEAL) ? -EPERM : 0;
    case BTRFS_IOC_SNAP_CREATE:
    case BTRFS_IOC_SUBVOL_CREATE:
    case BTRFS_IOC_SNAP_DESTROY:
    case BTRFS_IOC_SNAP_CREATE_V2:
    case BTRFS_IOC_SUBVOL_CREATE_V2:
    case BTRFS_IOC_SNAP_DESTROY_V2:
        if (BPF_CORE_READ(file, f_inode, i_sb, s_magic) != BTRFS_SUPER_MAGIC)
            return 0;
        attempt->kind = EF_KIND_FILE;
        attempt->detail = EF_FILE_DETAIL(EF_FILE_SUBVOLUME, EF_CAUSE_UNJUDGED);
        return ef_ioctl_refused(attempt, EF_GUARD_PATHS) ? -EACCES : 0;
    default:
        return 0;
    }
}

/* The backstop kills, but nothing can then keep the one byte from being typed. */
EF_HOOK(control_device, "file_ioctl", "security_file_ioctl", "tty_ioctl")

/* For 32-bit programs. The loader leaves this out on kernels where they pass the hook above. */
EF_INLINE int control_device_compat(const __u64 *arguments, struct ef_attempt *attempt)
{
    return control_device(arguments, attempt);
}

EF_HOOK_WITHOUT_BACKSTOP(control_device_compat, "file_ioctl_compat", "security_file_ioctl_compat")

/*
 * Passes each file that a task opens or receives to the guard of procfs or of cgroups. A file is
 * recognised by its file system and its own name. Paths are not used, since mounts can give it
 * many.
 */
#include <linux/magic.h>

#include "hooks/guards.h"

EF_INLINE bool is_guarded(unsigned long magic, unsigned mode)
{
    return magic == PROC_SUPER_MAGIC || (magic == CGROUP2_SUPER_MAGIC && (mode & FMODE_WRITE));
}

/* Not inlined, or each open on the host would save the registers that this needs. */
static __noinline int open_guarded(const struct file *file, bool is_proc, __u8 stage)
{
    struct ef_attempt attempt = {.stage = stage};
    __u64 address = ef_address_of(file);

    return is_proc ? ef_procfs_refuses(&attempt, address, false)
                   : ef_cgroup_file_refuses(&attempt, address);
}

/*
 * Every open on the host comes through here, and nearly all leave after one comparison or two. So
 * this alone reads the kernel's memory with `->`, which is safe for these fields.
 */
EF_INLINE int open_file(const __u64 *arguments, struct ef_attempt *attempt)
{
    const struct file *file = EF_POINTER(struct file, arguments[0]);
    unsigned long magic = file->f_inode->i_sb->s_magic;

    if (magic != PROC_SUPER_MAGIC &&
        (magic != CGROUP2_SUPER_MAGIC || !is_guarded(magic, file->f_mode)))
        return 0;
    return open_guarded(file, magic == PROC_SUPER_MAGIC, attempt->stage) ? -EPERM : 0;
}

EF_INLINE int receive_file(const __u64 *arguments, struct ef_attempt *attempt)
{
    struct file *file = EF_POINTER(struct file, arguments[0]);
    unsigned long magic = BPF_CORE_READ(file, f_inode, i_sb, s_magic);
    __u64 address = ef_address_of(file);
    int result = ef_files_judge_received(attempt, address);

    if (result != 0 || !is_guarded(magic, BPF_CORE_READ(file, f_mode)))
        return result;
    if (magic != PROC_SUPER_MAGIC)
        return ef_cgroup_file_refuses(attempt, address) ? -EPERM : 0;
    if (!ef_procfs_refuses(attempt, address, true))
        return 0;
    if (attempt->stage == EF_STAGE_FIRST)
        ef_procfs_forbid(address);
    return -EPERM;
}

/*
 * A whole EF_HOOK would slow every open. Instead, each guard backs this one fmod_ret program up
 * with kprobes on functions that only its own files reach.
 */
EF_PROGRAM(lsm_open_file, "lsm/file_open", open_file, EF_STAGE_LSM)
EF_PROGRAM(fb_first_open_file, "fmod_ret/security_file_open", open_file, EF_STAGE_FIRST)

EF_HOOK(receive_file, "file_receive", "security_file_receive", "__receive_sock")

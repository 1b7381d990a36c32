/*
 * Judges the opening of files, in fences that have rules for paths or a seal. The loader attaches
 * the programs named `files_` only while there is such a fence.
 */
#include <linux/magic.h>

#include "files/call.h"
#include "files/inodes.h"
#include "files/plain_read.h"
#include "hooks/guards.h"

#define MNT_NS_INTERNAL ((__u64)-EINVAL)

EF_INLINE bool is_internal(__u64 vfsmount)
{
    struct mount *mount = EF_CONTAINER(vfsmount, struct mount, mnt);

    return EF_ADDRESS(EF_LOAD(mount, mnt_ns)) == MNT_NS_INTERNAL;
}

/*
 * A file is taken for new if it is empty and has no other writer, as an editor that is saving it
 * would be. FMODE_CREATED would not do: 9p, CIFS and an overlay's layers set it late, or never.
 */
EF_INLINE bool is_new(struct file *file, struct inode *inode)
{
    __u32 mode = EF_LOAD(file, f_mode);
    int own_count = mode & FMODE_WRITE ? 1 : 0;

    return (mode & (FMODE_WRITE | FMODE_CREATED)) &&
           (ef_mode_of(EF_ADDRESS(inode)) & S_IFMT) == S_IFREG &&
           ef_inode_is_empty(EF_ADDRESS(inode)) &&
           BPF_CORE_READ(inode, i_writecount.counter) <= own_count;
}

/*
 * Whether `run` opens the file to make it the fence's own: see EF_OPEN_TO_ADOPT. That counts only
 * if the run's fence is the only one, so that a nested `run` cannot open an outer fence's files.
 */
EF_INLINE bool is_adopted_by_run(const struct ef_file_call *call, struct file *file)
{
    const struct ef_fence_view *view = &call->stack.views[0];

    return call->stack.count == 1 && view->origin == EF_ORIGIN_RUN &&
           view->starter == ef_current_pid() && (EF_LOAD(file, f_flags) & EF_OPEN_TO_ADOPT) &&
           BPF_CORE_READ(file, f_inode, i_writecount.counter) <= 0;
}

/*
 * An overlay opens the file beneath its own too, through a mount of no namespace. Linux 6.1 gives
 * that one the overlay's path, so its own dentry is taken from its inode.
 */
EF_GLOBAL int ef_file_call_describe(struct ef_file_call *call, __u64 address, __u32 is_received)
{
    struct file *file = EF_POINTER(struct file, address);
    struct inode *inode = EF_LOAD(file, f_inode);

    if (!call)
        return 0;
    call->dentry = EF_ADDRESS(EF_LOAD(file, f_path.dentry));
    call->mount = EF_ADDRESS(EF_LOAD(file, f_path.mnt));
    call->mode = ef_mode_of(EF_ADDRESS(inode));
    call->use = call->operation == EF_FILE_WRITE ? EF_USE_CHANGE : 0;
    if (bpf_core_field_exists(struct dentry___with_alias, d_u.d_alias) &&
        ef_inode_of(call->dentry) != EF_ADDRESS(inode)) {
        call->dentry = EF_ADDRESS(BPF_CORE_READ(inode, i_dentry.first)) -
                       bpf_core_field_offset(struct dentry___with_alias, d_u.d_alias);
        call->mount = 0;
    } else if (is_internal(call->mount)) {
        call->mount = 0;
    }
    if (!is_received && (is_new(file, inode) || is_adopted_by_run(call, file)))
        call->use |= EF_USE_ADOPT;
    return 0;
}

/* O_TRUNC empties a file even if it is opened only to be read. */
EF_INLINE bool writes(struct file *file)
{
    return (EF_LOAD(file, f_mode) & FMODE_WRITE) || (EF_LOAD(file, f_flags) & O_TRUNC);
}

EF_GLOBAL int ef_files_begin_open(__u64 address, __u32 is_received)
{
    struct file *file = EF_POINTER(struct file, address);

    if (!writes(file))
        return ef_file_call_begin(EF_FILE_READ, 0);
    return ef_file_call_begin(EF_FILE_WRITE, is_received ? 0 : EF_ADDRESS(EF_LOAD(file, f_inode)));
}

/* A folder can always be listed. */
EF_INLINE int judge_open(struct ef_attempt *attempt, __u64 file, bool is_received)
{
    int number = ef_files_begin_open(file, is_received);
    struct ef_file_call *call = ef_file_call_at(number);

    if (!call)
        return number > 0 ? -EACCES : number;
    ef_file_call_describe(call, file, is_received);
    if ((call->mode & S_IFMT) == S_IFDIR)
        return ef_file_call_end(call, 0);
    if (EF_LOAD(ef_file_system_of(call->dentry), s_magic) == PROC_SUPER_MAGIC &&
        ef_procfs_refuses_arguments(attempt, &call->stack, file))
        return ef_file_call_end(call, -EACCES);
    return ef_file_call_end(call,
                            ef_file_call_judge(call, attempt, call->dentry, (__u32)call->use));
}

EF_GLOBAL int ef_files_judge_received(struct ef_attempt *attempt, __u64 address)
{
    return judge_open(attempt, address, true);
}

EF_INLINE int files_open(const __u64 *arguments, struct ef_attempt *attempt)
{
    __u64 file = ef_address_of(EF_POINTER(void, arguments[0]));

    if (!writes(EF_POINTER(struct file, file)) && ef_read_is_plain(file))
        return 0;
    return judge_open(attempt, file, false);
}

EF_HOOK(files_open, "file_open", "security_file_open", "file_ra_state_init")

/*
 * Judges every other way to change a file or a name. These are the hooks for inodes, and not those
 * for paths, since an overlay passes only them when it changes the layer beneath it. Without the
 * LSM none has a backstop: killing the task would not keep the change from taking effect.
 */
#include "files/call.h"
#include "files/inodes.h"
#include "files/misplaced.h"
#include "lib/path.h"

#define ARGUMENT(index) ef_address_of(EF_POINTER(void, arguments[index]))
#define OWNER_MAY_PASS 0500
#define ACL_FIRST_PERMISSION 6 /* the offset in an ACL's attribute of what the owner may do */

EF_INLINE __u32 use_of(__u64 operation, __u64 mode)
{
    bool is_link = (mode & S_IFMT) == S_IFLNK && operation != EF_FILE_CHMOD;
    bool moves_folder = (mode & S_IFMT) == S_IFDIR && operation == EF_FILE_RENAME;

    return EF_USE_CHANGE | (is_link || moves_folder ? EF_USE_REDIRECT : 0);
}

/* `mode` is that of a file which is to be made, and otherwise 0. `use` is added to the usual. */
EF_INLINE int judge_one(struct ef_attempt *attempt, __u32 operation, __u64 dentry, __u32 mode,
                        __u32 use)
{
    int number = ef_file_call_begin(operation, 0);
    struct ef_file_call *call = ef_file_call_at(number);

    if (!call)
        return number > 0 ? -EACCES : number;
    call->mode = mode ? mode : ef_mode_of(ef_inode_of(dentry));
    return ef_file_call_end(
        call, ef_file_call_judge(call, attempt, dentry, use | use_of(operation, call->mode)));
}

EF_INLINE int judge_creation(struct ef_attempt *attempt, __u64 dentry, __u32 mode)
{
    return judge_one(attempt, EF_FILE_CREATE, dentry, mode, EF_USE_ARRIVE);
}

/* `from` gets the name `to`, and loses its own or not. */
EF_GLOBAL int ef_files_judge_naming(struct ef_attempt *attempt, __u32 operation, __u64 from,
                                    __u64 to)
{
    int number = ef_file_call_begin(operation, 0);
    struct ef_file_call *call = ef_file_call_at(number);

    if (!call)
        return number > 0 ? -EACCES : number;
    call->mode = ef_mode_of(ef_inode_of(from));

    __u32 use = use_of(operation, call->mode);
    int result = ef_file_call_judge(call, attempt, from, use);

    call->source = from;
    if (result == 0)
        result = ef_file_call_judge(call, attempt, to, use | EF_USE_ARRIVE);
    return ef_file_call_end(call, result);
}

/*
 * NFS and its like give an inode no generation, so a file that another machine makes later can have
 * a deleted one's number. It must not count as the fence's own, or as clean.
 */
EF_GLOBAL int ef_files_note_deletion(__u64 inode)
{
    const struct ef_fence_stack no_fence = {0};

    if (inode && BPF_CORE_READ(EF_POINTER(struct inode, inode), i_generation) == 0)
        ef_files_note_writer(inode, &no_fence);
    return 0;
}

/* If the target exists, this may be RENAME_EXCHANGE, so the other direction is judged too. */
EF_INLINE int files_rename(const __u64 *arguments, struct ef_attempt *attempt)
{
    bool is_probe = attempt->stage == EF_STAGE_FIRST;
    __u64 from = ARGUMENT(1);
    __u64 to = ARGUMENT(3);
    int result = ef_files_judge_naming(attempt, EF_FILE_RENAME, from, to);

    if (result == 0 && ef_inode_of(to)) {
        /* Auditing fences have logged this rename already. */
        if (attempt->stage < EF_STAGE_AGAIN)
            attempt->stage = EF_STAGE_AGAIN;
        result = ef_files_judge_naming(attempt, EF_FILE_RENAME, to, from);
    }
    if (result != 0 && is_probe)
        ef_misplaced_note(from, to);
    if (result == 0 && !is_probe)
        ef_files_note_deletion(ef_inode_of(to));
    return result;
}

EF_INLINE int files_link(const __u64 *arguments, struct ef_attempt *attempt)
{
    int result = ef_files_judge_naming(attempt, EF_FILE_LINK, ARGUMENT(0), ARGUMENT(2));

    if (result != 0 && attempt->stage == EF_STAGE_FIRST)
        ef_misplaced_note(ARGUMENT(0), 0);
    return result;
}

/* A symlink at a guarded path would make the file's owner write the next secret somewhere else. */
EF_INLINE int files_symlink(const __u64 *arguments, struct ef_attempt *attempt)
{
    return judge_creation(attempt, ARGUMENT(1), S_IFLNK);
}

/* Refuse the creation itself: file_open comes later, and would leave an empty file behind. */
EF_INLINE int files_create(const __u64 *arguments, struct ef_attempt *attempt)
{
    return judge_creation(attempt, ARGUMENT(1), S_IFREG | (arguments[2] & 07777));
}

EF_INLINE int files_mknod(const __u64 *arguments, struct ef_attempt *attempt)
{
    return judge_creation(attempt, ARGUMENT(1), (__u16)arguments[2]);
}

EF_INLINE int files_mkdir(const __u64 *arguments, struct ef_attempt *attempt)
{
    return judge_creation(attempt, ARGUMENT(1), S_IFDIR);
}

/* After a probe the call is judged again, and the file must still be the fence's own then. */
EF_INLINE int files_unlink(const __u64 *arguments, struct ef_attempt *attempt)
{
    int result = judge_one(attempt, EF_FILE_DELETE, ARGUMENT(1), 0, 0);

    if (result == 0 && attempt->stage != EF_STAGE_FIRST)
        ef_files_note_deletion(ef_inode_of(ARGUMENT(1)));
    return result;
}

EF_INLINE int files_rmdir(const __u64 *arguments, struct ef_attempt *attempt)
{
    return judge_one(attempt, EF_FILE_DELETE, ARGUMENT(1), 0, 0);
}

EF_INLINE __u64 dentry_at(__u64 path)
{
    return EF_ADDRESS(BPF_CORE_READ(EF_POINTER(struct path, path), dentry));
}

EF_INLINE int files_truncate(const __u64 *arguments, struct ef_attempt *attempt)
{
    return judge_one(attempt, EF_FILE_WRITE, dentry_at(ARGUMENT(0)), 0, 0);
}

/*
 * Judges chmod as a change: a shell skips a start-up file that it may not read, and a folder on
 * PATH that it may not enter.
 */
EF_INLINE int judge_mode(struct ef_attempt *attempt, __u64 dentry, __u32 mode)
{
    bool bars_way = (ef_mode_of(ef_inode_of(dentry)) & S_IFMT) == S_IFDIR &&
                    (mode & OWNER_MAY_PASS) != OWNER_MAY_PASS;

    return judge_one(attempt, EF_FILE_CHMOD, dentry, 0, bars_way ? EF_USE_REDIRECT : 0);
}

EF_INLINE int files_chmod(const __u64 *arguments, struct ef_attempt *attempt)
{
    __u64 dentry = dentry_at(ARGUMENT(0));
    __u32 mode = arguments[1] & 07777;

    return mode == (ef_mode_of(ef_inode_of(dentry)) & 07777) ? 0
                                                             : judge_mode(attempt, dentry, mode);
}

EF_INLINE bool is_access_acl(__u64 attribute)
{
    char name[sizeof("system.posix_acl_access") + 1];

    bpf_probe_read_kernel_str(name, sizeof(name), EF_POINTER(void, attribute));
    return EF_NAME_IS(name, "system.posix_acl_access");
}

/* An ACL sets the mode too. Its first entry is the owner's. */
EF_INLINE int files_set_acl(const __u64 *arguments, struct ef_attempt *attempt)
{
    struct posix_acl *acl = EF_POINTER(struct posix_acl, ARGUMENT(3));

    if (!acl || !is_access_acl(ARGUMENT(2)))
        return 0;
    return judge_mode(attempt, ARGUMENT(1), (__u32)BPF_CORE_READ(acl, a_entries[0].e_perm) << 6);
}

/* The loader takes this instead of the one above on Linux 6.1, which has no hook for ACLs. */
EF_INLINE int files_setxattr(const __u64 *arguments, struct ef_attempt *attempt)
{
    __u8 permission = 0;
    __u64 value = 0;

    if (!is_access_acl(ARGUMENT(2)))
        return 0;
    /* That kernel's verifier refuses a plain load of an argument that is a `const void *`. */
    bpf_probe_read_kernel(&value, sizeof(value), &arguments[3]);
    bpf_probe_read_kernel(&permission, 1, EF_POINTER(void, value + ACL_FIRST_PERMISSION));
    return judge_mode(attempt, ARGUMENT(1), (__u32)permission << 6);
}

EF_HOOK_DELIVERED_BY(ef_misplaced_deliver, files_rename, "inode_rename", "security_inode_rename")
EF_HOOK_DELIVERED_BY(ef_misplaced_deliver, files_link, "inode_link", "security_inode_link")
EF_HOOK_WITHOUT_BACKSTOP(files_symlink, "inode_symlink", "security_inode_symlink")
EF_HOOK_WITHOUT_BACKSTOP(files_create, "inode_create", "security_inode_create")
EF_HOOK_WITHOUT_BACKSTOP(files_mknod, "inode_mknod", "security_inode_mknod")
EF_HOOK_WITHOUT_BACKSTOP(files_mkdir, "inode_mkdir", "security_inode_mkdir")
EF_HOOK_WITHOUT_BACKSTOP(files_unlink, "inode_unlink", "security_inode_unlink")
EF_HOOK_WITHOUT_BACKSTOP(files_rmdir, "inode_rmdir", "security_inode_rmdir")
EF_HOOK_WITHOUT_BACKSTOP(files_truncate, "path_truncate", "security_path_truncate")
EF_HOOK_WITHOUT_BACKSTOP(files_chmod, "path_chmod", "security_path_chmod")
EF_HOOK_WITHOUT_BACKSTOP(files_set_acl, "inode_set_acl", "security_inode_set_acl")
EF_HOOK_WITHOUT_BACKSTOP(files_setxattr, "inode_setxattr", "security_inode_setxattr")

/* Whether one fence allows one use of a name, once its tables have been asked. */
#include <linux/magic.h>

#include "exec/exempt.h"
#include "files/call.h"
#include "files/inodes.h"
#include "files/misplaced.h"
#include "lib/clean_files.h"
#include "lib/path.h"
#include "lib/process.h"

#define LOOKUP_REVAL                                                                               \
    (0x20 | 0x80) /* before Linux 6.15, and since. An open never sets the other                    \
                   */

EF_INLINE __u64 type_of(__u64 mode)
{
    return mode & S_IFMT;
}

/* No fence judges an exec of envfence, which thus keeps its caller's rights whatever it is told. */
EF_GLOBAL int ef_task_runs_envfence(void)
{
    struct task_struct *task = ef_current_task();

    return ef_file_is_envfence(EF_ADDRESS(BPF_CORE_READ(task, mm, exe_file)));
}

/* An overlay repeats a call on the layer beneath it, with the credentials of its mounter. */
EF_INLINE bool is_overlays_call(void)
{
    struct task_struct *task = ef_current_task();

    return EF_LOAD(task, cred) != EF_LOAD(task, real_cred);
}

static long find_packages_step(__u32 index EF_UNUSED, __u64 *dentry)
{
    struct dentry *at = EF_POINTER(struct dentry, *dentry);
    char name[sizeof("site-packages") + 1];

    EF_DENTRY_NAME(name, at);
    if (EF_NAME_IS(name, "node_modules") || EF_NAME_IS(name, "site-packages"))
        return EF_LOOP_STOP;
    *dentry = EF_ADDRESS(BPF_CORE_READ(at, d_parent));
    if (*dentry != EF_ADDRESS(at))
        return EF_LOOP_NEXT;
    *dentry = 0;
    return EF_LOOP_STOP;
}

/* Published packages ship a `.env` now and then. It is no secret of the user's. */
EF_GLOBAL int ef_dentry_is_of_packages(__u64 dentry)
{
    __u64 at = dentry;

    return bpf_loop(EF_DEPTH_MAX, find_packages_step, &at, 0) < EF_DEPTH_MAX && at != 0;
}

/*
 * An agent's sandbox makes an empty, read-only file or an empty folder where a setting could be
 * planted, mounts over that, and removes it later. None of those is a setting.
 */
EF_INLINE int judge_mount_point(const struct ef_file_call *call)
{
    struct task_struct *task = ef_current_task();
    bool is_blank = type_of(call->mode) == S_IFREG && (call->mode & 0333) == 0 &&
                    (!call->inode || ef_inode_is_empty(call->inode));

    if (!is_blank && type_of(call->mode) != S_IFDIR)
        return EF_CAUSE_FROM_TOOLS;
    if (call->operation == EF_FILE_DELETE)
        return 0;
    if (BPF_CORE_READ(task, cred, user_ns, level) == 0)
        return EF_CAUSE_FROM_TOOLS;
    if (call->operation == EF_FILE_CREATE)
        return 0;
    /* The file has been made, but must not be written. bubblewrap goes on after this error. */
    return call->operation == EF_FILE_WRITE ? -EEXIST : EF_CAUSE_FROM_TOOLS;
}

EF_GLOBAL int ef_file_call_judge_change(const struct ef_file_call *call,
                                        const struct ef_fence_view *view)
{
    if (!call || !view)
        return EF_CAUSE_UNJUDGED;
    if (call->protection.flags & EF_PATH_FLAG_WRITE_PROTECTED)
        return EF_CAUSE_PROTECTED;
    if (call->guard.flags & EF_PATH_FLAG_WRITE_PROTECTED)
        return EF_CAUSE_LEND_CLIENT;
    if ((call->use & EF_USE_REDIRECT) &&
        ((call->protection.flags | call->guard.flags) & EF_PATH_FLAG_ABOVE))
        return EF_CAUSE_ABOVE;
    if ((call->protection.flags & EF_PATH_FLAG_FROM_TOOLS) &&
        (!ef_view_sees_command(view) || ef_task_runs_envfence()))
        return judge_mount_point(call);
    return 0;
}

/* For a file that a rule for its path hides, grants or lends. */
EF_GLOBAL int ef_file_call_judge_path(const struct ef_file_call *call,
                                      const struct ef_fence_view *view)
{
    if (!call || !view)
        return EF_CAUSE_UNJUDGED;

    const struct ef_fence_state *fence_state = ef_fence_state_of(ef_current_task(), view);

    if (!fence_state || ef_path_is_closed(&call->guard, fence_state->held) ||
        ef_task_runs_envfence())
        return EF_CAUSE_HIDDEN;
    if (!(view->policy_ref.guards & EF_GUARD_LOANS) || type_of(call->mode) != S_IFREG)
        return 0;

    __u64 opening = fence_state->held & call->guard.granted;
    const union ef_verdict *constants = ef_constants_of(view->policy_ref, EF_START_LEND_CLIENT);

    if (!constants)
        return EF_CAUSE_UNJUDGED;
    if (opening & ~constants->client.lent)
        return 0;
    /* A lend client deletes only what it has made, as any tool can start one, like `git clean`. */
    if (call->use & EF_USE_ADOPT)
        ef_own_files_add(view, call->inode);
    return call->operation == EF_FILE_DELETE && !ef_own_files_has(view->id, call->inode)
               ? EF_CAUSE_HIDDEN
               : 0;
}

/*
 * On a network, opening and creating are one request, and the server truncates a file that turns
 * out to exist before the open's hook has been asked. If this check fails, the kernel sends the
 * request without O_CREAT; if the file is not there, ESTALE has it try once more.
 */
EF_INLINE bool must_look_first(const struct ef_file_call *call)
{
    struct task_struct *task = ef_current_task();
    struct nameidata *opening = BPF_CORE_READ(task, nameidata);
    struct dentry *dentry = EF_POINTER(struct dentry, call->dentry);

    return opening && !(BPF_CORE_READ(opening, flags) & LOOKUP_REVAL) &&
           BPF_CORE_READ(dentry, d_parent, d_inode, i_op, atomic_open) && !is_overlays_call();
}

/* A key that the user later writes into the file could be read by its other name. */
EF_INLINE bool gets_second_name(const struct ef_file_call *call)
{
    __u64 file = call->source ? ef_inode_of(call->source) : call->inode;
    __u32 links = BPF_CORE_READ(EF_POINTER(struct inode, file), i_nlink);
    bool is_shared = call->operation == EF_FILE_LINK ? links > 0 : call->source != 0 && links > 1;

    return is_shared && !is_overlays_call() && !ef_dentry_is_of_packages(call->dentry);
}

/* For a regular file or a FIFO that has a hidden bare name, or is masked. */
EF_INLINE bool holds_no_secret(const struct ef_file_call *call, const struct ef_fence_view *view)
{
    if (ef_own_files_has(view->id, call->inode))
        return true;
    if (type_of(ef_mode_of(call->inode)) != S_IFREG)
        return false;
    if (ef_path_is_masked(&call->guard) && ef_clean_files_has(view->id, call->inode))
        return true;
    if (call->operation == EF_FILE_DELETE && ef_inode_is_empty(call->inode))
        return true;
    return call->by_name &&
           (ef_path_is_masked(&call->guard) || call->operation == EF_FILE_DELETE) &&
           ef_dentry_is_of_packages(call->dentry);
}

/* Such a file is open if the fence made it, or gave it that name. */
EF_GLOBAL int ef_file_call_judge_contents(const struct ef_file_call *call,
                                          const struct ef_fence_view *view)
{
    if (!call || !view)
        return EF_CAUSE_UNJUDGED;
    if (call->operation == EF_FILE_CREATE)
        return must_look_first(call) ? -ESTALE : 0;
    if (call->use & EF_USE_ADOPT)
        ef_own_files_add(view, call->inode);

    __u64 type = type_of(ef_mode_of(call->inode));

    if ((type == S_IFREG || type == S_IFIFO) && !holds_no_secret(call, view))
        return ef_path_is_masked(&call->guard) ? EF_CAUSE_MASKED : EF_CAUSE_HIDDEN;
    /* On this error `mv` and the package managers make a copy. */
    if (gets_second_name(call))
        return -EXDEV;
    if (call->source && type_of(call->mode) == S_IFREG)
        ef_own_files_add(view, ef_inode_of(call->source));
    return 0;
}

/*
 * The command of `run` may write a secret into its settings. So where tools cannot write, a change
 * counts as one from outside, and the file is closed to them until `run` has looked again.
 */
EF_INLINE void note_commands_use(const struct ef_file_call *call, const struct ef_fence_view *view)
{
    if (!(call->protection.flags & EF_PATH_FLAG_FROM_TOOLS)) {
        if (call->use & EF_USE_ADOPT)
            ef_own_files_add(view, call->inode);
    } else if (call->operation == EF_FILE_WRITE) {
        ef_clean_files_note_writer(0, call->inode);
    }
}

EF_INLINE bool is_commands(const struct ef_file_call *call, const struct ef_fence_view *view)
{
    return call->guard.mask == EF_MASKED_FROM_TOOLS && ef_view_sees_command(view) &&
           !ef_task_runs_envfence();
}

/* A folder or a link at a masked path would lead to the real files by a path that has no rule. */
EF_INLINE int judge_mask(const struct ef_file_call *call, const struct ef_fence_view *view)
{
    if (is_commands(call, view)) {
        note_commands_use(call, view);
        return 0;
    }
    if (!call->by_name && (type_of(call->mode) == S_IFDIR || type_of(call->mode) == S_IFLNK))
        return EF_CAUSE_MASKED;
    return ef_file_call_judge_contents(call, view);
}

EF_GLOBAL int ef_file_call_judge_arrival(const struct ef_file_call *call, __u32 fence_bit)
{
    if (!call)
        return EF_CAUSE_UNJUDGED;

    bool is_shown = call->guard.access == EF_PATH_SHOWN;
    __u8 flags = call->guard.flags;

    /*
     * Refuse a symbolic link at a shown path in a hidden folder: the next `run` would resolve it,
     * and show its target. A folder could bring such a link along.
     */
    if (type_of(call->mode) == S_IFLNK && is_shown && (flags & EF_PATH_FLAG_GUARDED))
        return EF_CAUSE_HIDDEN;
    if (type_of(call->mode) != S_IFDIR || !call->source || (call->comes_from_shown & fence_bit))
        return 0;
    if (is_shown && (flags & EF_PATH_FLAG_GUARDED))
        return -EXDEV;
    /*
     * The folder may hold hidden names, which would be shown there, or could be deleted there. On
     * this error `mv` copies it.
     */
    if (!(flags & EF_PATH_FLAG_NAMES))
        return 0;
    if (is_shown || (flags & EF_PATH_FLAG_ABOVE_SHOWN))
        return -EXDEV;
    return !is_overlays_call() && ef_dentry_is_of_packages(call->dentry) &&
                   !ef_dentry_is_of_packages(call->source)
               ? -EXDEV
               : 0;
}

/* NFS renames a file that is deleted or replaced while in use to .nfsXXXX, and asks no hook. */
EF_GLOBAL int ef_dentry_lost_its_name(__u64 address)
{
    struct dentry *dentry = EF_POINTER(struct dentry, address);
    char name[sizeof(".nfs")];

    if (EF_LOAD(ef_file_system_of(address), s_magic) != NFS_SUPER_MAGIC)
        return false;
    EF_DENTRY_NAME(name, dentry);
    return EF_NAME_IS(name, ".nfs") && BPF_CORE_READ(dentry, d_name.len) == 28;
}

EF_GLOBAL int ef_file_call_decide(struct ef_file_call *call, const struct ef_fence_view *view,
                                  __u32 fence_bit)
{
    if (!call || !view)
        return EF_CAUSE_UNJUDGED;

    __u64 operation = call->operation;
    bool is_hidden = call->guard.access == EF_PATH_GUARDED;
    /* An empty folder holds no secret, and a mode gives none to the fence. */
    bool is_harmless = operation == EF_FILE_CHMOD ||
                       (type_of(call->mode) == S_IFDIR &&
                        (operation == EF_FILE_CREATE || operation == EF_FILE_DELETE));
    int cause = 0;

    if (!is_harmless && is_hidden && !call->by_name && !ef_path_is_masked(&call->guard))
        cause = ef_file_call_judge_path(call, view);
    if (cause == 0 && (call->use & EF_USE_CHANGE))
        cause = ef_file_call_judge_change(call, view);
    if (cause != 0 || is_harmless)
        return cause;
    if (call->inode && (ef_misplaced_covers(call->dentry) ||
                        (operation != EF_FILE_DELETE && ef_dentry_lost_its_name(call->dentry))))
        return EF_CAUSE_UNJUDGED;
    if (is_hidden && ef_path_is_masked(&call->guard))
        cause = judge_mask(call, view);
    else if (is_hidden && call->by_name)
        cause = ef_file_call_judge_contents(call, view);
    if (cause != 0)
        return cause;
    if (call->use & EF_USE_ARRIVE)
        return ef_file_call_judge_arrival(call, fence_bit);
    call->comes_from_shown |= call->guard.access == EF_PATH_SHOWN ? fence_bit : 0;
    return 0;
}

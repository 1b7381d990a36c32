/*
 * Under `seal`, guards the signals that a file sends. F_SETOWN makes any process of the same user a
 * file's owner, and F_SETSIG chooses the signal that it gets at the next input. By then the kernel
 * no longer knows who arranged that, so the fences of whoever sets an owner are remembered.
 */
#include "lib/reach.h"
#include "lib/task.h"

#define OWNED_FILES_MAX 65536

struct owner_setter {
    struct ef_fence_stack stack;
    __u64 pid;
};

_Static_assert(sizeof(struct owner_setter) == 144, "pinned layout");

/*
 * By the address of the file's fown_struct. A hook on each close would be needed to remove an
 * entry, so it stays until set_owner sees that address again, and replaces or deletes it.
 */
struct {
    EF_GROWING_HASH(OWNED_FILES_MAX, __u64, struct owner_setter);
    EF_PINNED;
} owned_files SEC(".maps");

/* By uid. Once that map is full, this stands for all of a user's files, while the fence lasts. */
struct {
    EF_GROWING_HASH(EF_ACCOUNTS_MAX, __u32, struct owner_setter);
    EF_PINNED;
} owning_users SEC(".maps");

EF_INLINE __u64 owner_of(__u64 file)
{
    struct file___with_owner_pointer *newer = EF_POINTER(struct file___with_owner_pointer, file);

    if (bpf_core_field_exists(newer->f_owner))
        return EF_ADDRESS(BPF_CORE_READ(newer, f_owner));
    return file + bpf_core_field_offset(struct file___with_owner, f_owner);
}

EF_INLINE int set_owner(const __u64 *arguments, struct ef_attempt *attempt EF_UNUSED)
{
    __u64 owner = owner_of(ef_address_of(EF_POINTER(void, arguments[0])));
    __u32 user = (__u32)bpf_get_current_uid_gid();
    struct owner_setter setter = {.pid = ef_current_pid()};
    bool is_sealed = false;

    ef_stack_find(&setter.stack);
    EF_EACH_FENCE (&setter.stack, i)
        is_sealed |= ef_view_seals(&setter.stack.views[i]);
    if (!is_sealed)
        bpf_map_delete_elem(&owned_files, &owner);
    else if (bpf_map_update_elem(&owned_files, &owner, &setter, BPF_ANY) != 0 &&
             bpf_map_update_elem(&owning_users, &user, &setter, BPF_ANY) != 0)
        ef_signal_self(SIGKILL);
    return 0;
}

/* Both checks lie under the lock of the file's owner. The first did not before Linux 6.1.113. */
EF_PROGRAM(lsm_set_owner, "lsm/file_set_fowner", set_owner, EF_STAGE_LSM)
EF_PROGRAM(fb_first_set_owner, "fentry/security_file_set_fowner", set_owner, EF_STAGE_FIRST)
EF_PROBE(fb_last_set_owner, "security_file_set_fowner", set_owner, EF_STAGE_LAST)

EF_GLOBAL int ef_view_refuses_file_signal(const struct ef_fence_view *view,
                                          struct ef_attempt *attempt, __u64 target)
{
    if (!view || !attempt || !ef_view_seals(view) || !ef_view_shields(view, target))
        return false;
    /*
     * Report only if the current task is in the fence. An event names that task, and here it is
     * whoever caused the input, or was interrupted.
     */
    attempt->quiet = bpf_get_current_ancestor_cgroup_id(view->level) != view->id;
    return ef_attempt_object(attempt, view);
}

EF_INLINE int signal_owner(const __u64 *arguments, struct ef_attempt *attempt)
{
    __u64 target = ef_address_of(EF_POINTER(void, arguments[0]));
    __u64 owner = ef_address_of(EF_POINTER(void, arguments[1]));
    __u32 user = BPF_CORE_READ(EF_POINTER(struct fown_struct, owner), uid.val);
    __u32 signal = (__u32)arguments[2];
    const struct owner_setter *of_file = bpf_map_lookup_elem(&owned_files, &owner);
    const struct owner_setter *setter =
        of_file ? of_file : bpf_map_lookup_elem(&owning_users, &user);
    int refused = false;

    /* Here 0 stands for SIGIO or SIGURG, which end a process at worst. */
    if (!setter || ef_signal_is_harmless(signal))
        return 0;
    attempt->kind = EF_KIND_SIGNAL;
    attempt->detail = (__u8)signal;
    attempt->target_pid = (__u32)BPF_CORE_READ(EF_POINTER(struct task_struct, target), tgid);
    if (attempt->target_pid == setter->pid)
        return 0;
    EF_EACH_FENCE (&setter->stack, i) {
        if (of_file || bpf_map_lookup_elem(&fences, &setter->stack.views[i].id))
            refused |= ef_view_refuses_file_signal(&setter->stack.views[i], attempt, target);
    }
    return refused ? -EPERM : 0;
}

EF_HOOK_UNDER_LOCK(signal_owner, "file_send_sigiotask", "security_file_send_sigiotask")

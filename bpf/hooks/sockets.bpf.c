/*
 * Guards Unix sockets: under `seal` those that were made outside the fence, and in any fence those
 * that are hidden, granted or lent. These hooks get the other socket itself, so the path that the
 * caller used does not matter.
 */
#include "abi/paths.h"
#include "lib/hook.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/scratch.h"

#define ADDRESS_MAX 108
#define FAMILY_SIZE 2 /* an address's length counts this too */

/* The working memory for one connection, which does not fit the stack. */
struct destination {
    __u64 number; /* see lib/scratch.h */
    struct ef_fence_stack stack;
    union ef_verdict verdict;
    union ef_verdict by_path;
    struct ef_path address; /* `real` says that rules know the socket by this */
    struct ef_path path;
};

EF_SCRATCH(destination, struct destination);

/* Whether an address is a path as rules write them: absolute, with no `//`, `/./` or `/../`. */
EF_GLOBAL int ef_address_is_plain(const struct ef_path *address)
{
    for (int i = 0; address && i < ADDRESS_MAX && address->text[i]; i++) {
        const __u8 *at = &address->text[i];

        if (at[0] == '/' &&
            (at[1] == '/' || (at[1] == '.' && (at[2] == '/' || (at[2] == '.' && at[3] == '/')))))
            return false;
    }
    return address && address->text[0] == '/';
}

/*
 * Finds both of a socket's names. A process can move its user's own sockets into a folder that is
 * shown, so those go by the address that their maker bound, which never changes. Others go by their
 * real path, since servers often bind through a link such as /var/run.
 *
 * A socket whose mount has been detached has no real path left, so it goes by its address too.
 * journald's are like that where systemd starts in the initrd.
 */
EF_GLOBAL int ef_socket_name(struct destination *destination, __u64 other)
{
    struct unix_sock *socket = EF_POINTER(struct unix_sock, other);
    struct unix_address *bound = BPF_CORE_READ(socket, addr);
    struct dentry *dentry = BPF_CORE_READ(socket, path.dentry);
    struct task_struct *task = ef_current_task();
    __u64 text = EF_ADDRESS(bound) + bpf_core_field_offset(struct unix_address, name) + FAMILY_SIZE;
    __u64 length = (__u32)BPF_CORE_READ(bound, len) - FAMILY_SIZE;

    if (!destination)
        return 0;

    struct ef_path *address = &destination->address;

    EF_OPAQUE(length);
    if (length > ADDRESS_MAX)
        length = 0;
    address->start = 0;
    bpf_probe_read_kernel(address->text, (__u32)length, EF_POINTER(void, text));
    address->text[length] = '\0';
    if (!dentry && length > 0)
        address->text[0] = '@';

    struct mount *mount = EF_CONTAINER(BPF_CORE_READ(socket, path.mnt), struct mount, mnt);
    bool is_own = BPF_CORE_READ(dentry, d_inode, i_uid.val) == BPF_CORE_READ(task, cred, uid.val);

    address->real =
        !dentry || ((is_own || !BPF_CORE_READ(mount, mnt_ns)) && ef_address_is_plain(address));
    ef_path_from_top(&destination->path, EF_ADDRESS(dentry),
                     EF_ADDRESS(BPF_CORE_READ(socket, path.mnt)));
    /* Empty a path that is too long: its last part could look like a whole path that is shown. */
    if (!dentry || !destination->path.real)
        destination->path.start = EF_PATH_MAX - 1;
    return 0;
}

EF_INLINE bool guards_socket(const struct ef_fence_view *view, struct cgroup *maker)
{
    return (view->policy_ref.guards & EF_GUARD_PATHS) ||
           (ef_view_seals(view) && !ef_cgroup_is_within(maker, view->id, view->level));
}

EF_GLOBAL int ef_view_refuses_socket(const struct ef_fence_view *view,
                                     const struct ef_attempt *attempt,
                                     struct destination *destination, __u64 maker)
{
    if (!view || !destination || !guards_socket(view, EF_POINTER(struct cgroup, maker)))
        return false;

    const struct ef_path *name =
        destination->address.real ? &destination->address : &destination->path;
    const struct ef_path_verdict *verdict = &destination->verdict.path;

    if (view->overflows || !ef_view_may_judge(view) ||
        !ef_path_match_from(name, view->policy_ref.word, false, &destination->verdict))
        return ef_attempt_object(attempt, view);
    /* A grant covers a socket by either name, since its server may have bound it through a link. */
    if (!ef_path_has_rule(verdict) &&
        ef_path_match_from(&destination->path, view->policy_ref.word, false,
                           &destination->by_path) &&
        destination->by_path.path.access == EF_PATH_GUARDED)
        verdict = &destination->by_path.path;
    if (verdict->access == EF_PATH_GUARDED) {
        const struct ef_fence_state *fence_state = ef_fence_state_of(ef_current_task(), view);

        if (fence_state && (fence_state->held & verdict->granted))
            return false;
    } else if (verdict->access != EF_PATH_SEALED ||
               ef_cgroup_is_within(EF_POINTER(struct cgroup, maker), view->id, view->level)) {
        return false;
    }
    return ef_attempt_object_at(
        attempt, view, ef_address_of(&name->text[name->start % EF_PATH_MAX]), verdict->rule);
}

EF_GLOBAL int ef_destination_claim(void)
{
    return ef_scratch_claim(&destination_pool, &destination_spares);
}

/* The kernel connects for itself too, as to the collector of a dying task's core. */
EF_GLOBAL int ef_socket_is_kernels(__u64 socket)
{
    return BPF_CORE_READ_BITFIELD_PROBED(EF_POINTER(struct sock, socket), sk_kern_sock) != 0;
}

enum concern {
    CONCERN_GUARDED = 1,
    CONCERN_ENFORCED = 2,
};

/* Returns what the current task's fences make of a socket that this cgroup made. */
EF_GLOBAL int ef_socket_concern(__u64 maker)
{
    struct ef_fence_stack stack = {0};
    int concern = 0;

    ef_stack_find(&stack);
    EF_EACH_FENCE (&stack, i) {
        if (guards_socket(&stack.views[i], EF_POINTER(struct cgroup, maker)))
            concern |= ef_view_enforces(&stack.views[i]) ? CONCERN_ENFORCED : CONCERN_GUARDED;
    }
    return concern;
}

EF_GLOBAL int ef_socket_refuses(struct ef_attempt *attempt, __u64 own, __u64 other)
{
    __u64 maker = EF_ADDRESS(BPF_CORE_READ(EF_POINTER(struct sock, other), sk_cgrp_data.cgroup));
    int concern = ef_socket_concern(maker);
    int refused = false;

    if (!attempt || concern == 0 || ef_socket_is_kernels(own))
        return false;

    struct destination *destination =
        ef_scratch_at(&destination_pool, &destination_spares, (__u32)ef_destination_claim());

    if (!destination)
        return concern & CONCERN_ENFORCED;
    attempt->kind = EF_KIND_SOCKET;
    ef_stack_find(&destination->stack);
    ef_socket_name(destination, other);
    EF_EACH_FENCE (&destination->stack, i)
        refused |=
            ef_view_refuses_socket(&destination->stack.views[i], attempt, destination, maker);
    ef_scratch_release(&destination_spares, &destination->number);
    return refused;
}

EF_INLINE int connect_stream(const __u64 *arguments, struct ef_attempt *attempt)
{
    __u64 own = ef_address_of(EF_POINTER(void, arguments[0]));
    __u64 other = ef_address_of(EF_POINTER(void, arguments[1]));

    return ef_socket_refuses(attempt, own, other) ? -EACCES : 0;
}

/*
 * Called to connect, and for each datagram. A connected peer is not judged: that was done at the
 * connect, or the socket was passed in from outside.
 */
EF_INLINE int send_datagram(const __u64 *arguments, struct ef_attempt *attempt)
{
    struct socket *sender = EF_POINTER(struct socket, arguments[0]);
    struct socket *receiver = EF_POINTER(struct socket, arguments[1]);
    __u64 own = EF_ADDRESS(BPF_CORE_READ(sender, sk));
    __u64 other = EF_ADDRESS(BPF_CORE_READ(receiver, sk));

    if (other && EF_ADDRESS(BPF_CORE_READ(EF_POINTER(struct unix_sock, own), peer)) == other)
        return 0;
    return ef_socket_refuses(attempt, own, other) ? -EACCES : 0;
}

EF_HOOK_UNDER_LOCK(connect_stream, "unix_stream_connect", "security_unix_stream_connect")
EF_HOOK_UNDER_LOCK(send_datagram, "unix_may_send", "security_unix_may_send")

/*
 * Guards the ways into another process's memory: ptrace, `mem`, process_vm_readv and pidfd_getfd
 * ask this hook in an ATTACH mode, and perf's stack sampling with REALCREDS. What ps and lsof read
 * is asked for with neither.
 */
#include "hooks/guards.h"
#include "lib/container.h"
#include "lib/process.h"

/* `by_call` tells a system call, such as ptrace, from the opening of `mem`. */
EF_GLOBAL int ef_view_guards_memory(const struct ef_fence_view *view, __u64 address, __u32 by_call)
{
    struct task_struct *target = EF_POINTER(struct task_struct, address);
    struct task_struct *self = ef_current_task();
    const struct ef_fence_state *fence_state = view ? ef_fence_state_of(target, view) : NULL;

    if (!fence_state)
        return true;

    __u64 held = fence_state->held;

    /* Guard the command of `run` even without grants: it may write files protected from tools. */
    if (!held)
        return fence_state->role && !ef_view_sees_command(view);

    /* Allow tracing one's own fork before its exec, as strace does: it holds nothing new. */
    bool is_own_fork = by_call &&
                       BPF_CORE_READ(target, real_parent, tgid) == BPF_CORE_READ(self, tgid) &&
                       BPF_CORE_READ(target, self_exec_id) == BPF_CORE_READ(self, self_exec_id);
    const struct ef_fence_state *own = is_own_fork ? ef_fence_state_of(self, view) : NULL;

    return !own || (held & ~own->held);
}

EF_GLOBAL int ef_memory_refuses(struct ef_attempt *attempt, __u64 target, __u32 mode)
{
    struct ef_fence_stack stack = {0};
    int refused = false;

    if (!attempt || ef_stack_find(&stack) == 0)
        return false;
    /* setns asks as perf does, but gives no more than /proc/PID/ns, which is not guarded. */
    if (!(mode & PTRACE_MODE_ATTACH) && ef_container_is_joining())
        return false;
    attempt->kind = EF_KIND_MEMORY;
    attempt->quiet = (mode & PTRACE_MODE_NOAUDIT) != 0;
    attempt->target_pid = (__u32)BPF_CORE_READ(EF_POINTER(struct task_struct, target), tgid);
    EF_EACH_FENCE (&stack, i) {
        if (ef_view_guards_memory(&stack.views[i], target, mode & PTRACE_MODE_REALCREDS))
            refused |= ef_attempt_object(attempt, &stack.views[i]);
    }
    return refused;
}

EF_INLINE int access_task(const __u64 *arguments, struct ef_attempt *attempt)
{
    const struct task_struct *target = EF_POINTER(struct task_struct, arguments[0]);
    __u32 mode = (__u32)arguments[1];

    if (mode & (PTRACE_MODE_ATTACH | PTRACE_MODE_REALCREDS))
        return ef_memory_refuses(attempt, ef_address_of(target), mode) ? -EPERM : 0;
    if (attempt->stage == EF_STAGE_LSM)
        return 0;
    return ef_procfs_refuses_opening(attempt, ef_address_of(target)) ? -EPERM : 0;
}

EF_HOOK(access_task, "ptrace_access_check", "security_ptrace_access_check",
        "cap_ptrace_access_check")

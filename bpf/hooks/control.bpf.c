/* The program through which the daemon reads and changes fences: see abi/control.h. */
#include "abi/control.h"
#include "exec/exempt.h"
#include "exec/setuid.h"
#include "lib/fences.h"
#include "lib/task.h"

/*
 * The request's fence is copied here, since helpers take no pointer into a program's context. A
 * static is safe: only one thread of one daemon runs this program.
 */
static struct ef_fence copy;

/* The verifier allows only constant offsets into the request. */
#define COPY_WORDS(to, from)                                                                       \
    _Pragma("unroll") for (__u64 i = 0; i < sizeof(*(to)) / sizeof(__u64);                         \
                           i++)((volatile __u64 *)(to))[i] = ((const volatile __u64 *)(from))[i]

/* The programs of the earlier version have stopped, and `earlier` is what they had counted. */
EF_INLINE void carry(struct ef_fence *fence, const struct ef_fence *earlier)
{
    if (fence->carried)
        return;
    for (int kind = 0; kind < EF_KINDS_MAX; kind++) {
        for (int action = 0; action < EF_ACTION_COUNT; action++)
            __sync_fetch_and_add(&fence->counters.of[kind][action],
                                 earlier->counters.of[kind][action]);
    }
    __sync_fetch_and_add(&fence->lost, earlier->lost);
    __sync_fetch_and_add(&fence->untracked, earlier->untracked);
    if (earlier->starter == 0)
        fence->starter = 0;
    fence->carried = true;
}

EF_GLOBAL int ef_control_change(__u64 operation, __u64 id)
{
    struct ef_fence *fence = bpf_map_lookup_elem(&fences, &id);

    if (operation == EF_OPERATION_ADD)
        return ef_fence_add(id, &copy);
    if (operation == EF_OPERATION_REMOVE)
        return ef_fence_remove(id, &copy);
    if (!fence)
        return -ENOENT;

    switch (operation) {
    case EF_OPERATION_READ:
        return (int)bpf_probe_read_kernel(&copy, sizeof(copy), fence);
    case EF_OPERATION_SWAP:
        __sync_lock_test_and_set(&fence->policy_ref.word, copy.policy_ref.word);
        fence->origin = copy.origin;
        return 0;
    case EF_OPERATION_TAKE_LOST:
        copy.lost = __sync_lock_test_and_set(&fence->lost, 0);
        return 0;
    case EF_OPERATION_RETRACK:
        return __sync_val_compare_and_swap(&fence->untracked, copy.untracked, 0) == copy.untracked
                   ? 0
                   : -EAGAIN;
    case EF_OPERATION_CARRY:
        carry(fence, &copy);
        return 0;
    default:
        return -EINVAL;
    }
}

EF_INLINE int offer_tracer(void)
{
    struct task_struct *task = ef_current_task();
    struct task_struct *leader = BPF_CORE_READ(task, group_leader);
    struct ef_state *host = ef_map_only_value(&state);

    if (!host)
        return -ENOENT;
    host->tracer_start_time = BPF_CORE_READ(leader, start_time);
    host->tracer_missed = 0;
    host->tracer = EF_ADDRESS(leader);
    return 0;
}

/* Attached to nothing: the daemon runs it. */
SEC("syscall")
int control(struct ef_control *request)
{
    __u64 operation = request->operation;
    __u32 pid = (__u32)request->id;

    if (operation == EF_OPERATION_IDENTIFY)
        return ef_identify_envfence();
    if (operation == EF_OPERATION_OFFER)
        return offer_tracer();
    if (operation == EF_OPERATION_PROCESS) {
        const struct ef_process *process = bpf_map_lookup_elem(&standings, &pid);

        if (!process)
            return -ENOENT;
        COPY_WORDS(&request->process, process);
        return 0;
    }
    if (operation == EF_OPERATION_SETUID) {
        __u64 id = request->id;
        const struct ef_setuid_exec *exec = bpf_map_lookup_elem(&setuid_execs, &id);

        if (!exec)
            return -ENOENT;
        COPY_WORDS(&request->setuid, exec);
        return 0;
    }
    COPY_WORDS(&copy, &request->fence);

    int result = ef_control_change(operation, request->id);

    COPY_WORDS(&request->fence, &copy);
    return result;
}

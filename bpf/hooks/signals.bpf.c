/* Under `seal`, guards the signals that would have a process dump its core or open a debugger. */
#include "lib/reach.h"
#include "lib/task.h"

#include <bpf/bpf_tracing.h>

#define DOOMED_MAX 4096

EF_INLINE int send_signal(const __u64 *arguments, struct ef_attempt *attempt)
{
    struct task_struct *self = ef_current_task();
    __u32 signal = (__u32)arguments[2];

    /*
     * The kernel also asks about signals that it sends on the current task's time: for a USB
     * device, with the credentials of its user, and to a child that asked to hear of its parent's
     * death. The verifier takes those credentials for never NULL, and would drop a plain test.
     */
    if (ef_signal_is_harmless(signal) || ef_address_of(EF_POINTER(void, arguments[3])) ||
        (BPF_CORE_READ(self, flags) & PF_EXITING))
        return 0;
    attempt->kind = EF_KIND_SIGNAL;
    attempt->detail = (__u8)signal;
    return ef_reach_refuses(attempt, ef_address_of(EF_POINTER(void, arguments[0]))) ? -EPERM : 0;
}

EF_HOOK_WITHOUT_BACKSTOP(send_signal, "task_kill", "security_task_kill")

/*
 * The rest is the backstop for hosts without the LSM. Killing the sender does not call its signal
 * back, so the target is killed too, before it acts on that signal. The sender gains nothing by
 * that, as it may send SIGKILL anyway. Both tracepoints lie under the target's signal lock.
 */
struct doomed_signal {
    __u64 start_time;
    __u32 pid;
    __u32 signal;
};

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, DOOMED_MAX);
    __type(key, struct doomed_signal);
    __type(value, __u64);
    EF_PINNED;
} doomed_signals SEC(".maps");

EF_INLINE struct doomed_signal describe(struct task_struct *target, int signal)
{
    return (struct doomed_signal){BPF_CORE_READ(target, group_leader, start_time),
                                  (__u32)BPF_CORE_READ(target, tgid), (__u32)signal};
}

SEC("tp_btf/signal_generate")
int BPF_PROG(fb_backstop_send_signal, int signal, void *info EF_UNUSED, struct task_struct *target)
{
    if (!ef_refusal_is_of_signal((__u32)signal, (__u32)BPF_CORE_READ(target, tgid)))
        return 0;

    const struct doomed_signal doomed = describe(target, signal);

    bpf_map_update_elem(&doomed_signals, &doomed, zeroes, BPF_ANY);
    return ef_refusal_enforce();
}

SEC("tp_btf/signal_deliver")
int BPF_PROG(fb_last_take_signal, int signal)
{
    const struct doomed_signal taken = describe(ef_current_task(), signal);

    if (bpf_map_lookup_elem(&doomed_signals, &taken))
        ef_signal_self(SIGKILL);
    return 0;
}

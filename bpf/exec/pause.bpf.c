#include "exec/pause.h"
#include "lib/accounts.h"
#include "lib/task.h"

/*
 * How long an exec waits for the daemon. That answers in milliseconds, unless this user floods it,
 * or it is restarting.
 */
#define PATIENCE_NANOSECONDS (20 * 1000000000ULL)

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, EF_STRIP_REQUESTS_SIZE);
    EF_PINNED;
} summons SEC(".maps");

/* The daemon's task_struct may have been freed, and reused. Its start time then differs. */
EF_INLINE bool tracer_is_running(const struct ef_state *host)
{
    struct task_struct *tracer = EF_POINTER(struct task_struct, host->tracer);

    return tracer && BPF_CORE_READ(tracer, start_time) == host->tracer_start_time &&
           !(BPF_CORE_READ(tracer, flags) & PF_EXITING) &&
           !(BPF_CORE_READ(tracer, __state) & TASK_STOPPED);
}

EF_INLINE bool request_strip(void)
{
    struct ef_strip_request request = {ef_current_thread(),
                                       (__u32)ef_account_user(EF_ADDRESS(ef_current_task()))};

    return bpf_ringbuf_output(&summons, &request, sizeof(request), 0) == 0;
}

/* PT_EXITKILL makes the kernel kill the process if the daemon dies before it is done. */
EF_GLOBAL int ef_pause_is_traced(void)
{
    struct task_struct *task = ef_current_task();

    if (!(BPF_CORE_READ(task, ptrace) & PT_EXITKILL))
        return false;

    const struct ef_state *host = ef_map_only_value(&state);
    struct task_struct *tracer = BPF_CORE_READ(task, parent, group_leader);

    return host && EF_ADDRESS(tracer) == host->tracer &&
           BPF_CORE_READ(tracer, start_time) == host->tracer_start_time;
}

EF_GLOBAL int ef_pause_end_wait(__u32 thread)
{
    if (bpf_map_lookup_elem(&waits, &thread))
        bpf_map_delete_elem(&waits, &thread);
    return 0;
}

/* The time counts from the first exec that waited, so with no daemon the later ones fail at once.
 */
EF_INLINE bool tracer_may_return(struct ef_state *host)
{
    if (host->tracer_missed == 0)
        host->tracer_missed = bpf_ktime_get_ns();

    __u64 since = host->tracer_missed;

    return since == 0 || bpf_ktime_get_ns() - since < PATIENCE_NANOSECONDS;
}

EF_GLOBAL int ef_pause_request(void)
{
    struct ef_state *host = ef_map_only_value(&state);
    struct task_struct *task = ef_current_task();
    __u32 thread = ef_current_thread();

    if (ef_pause_is_traced())
        return 0;
    if (!host || BPF_CORE_READ(task, ptrace))
        return -EPERM;
    if (!tracer_is_running(host))
        return tracer_may_return(host) ? -ERESTARTNOINTR : -EPERM;
    host->tracer_missed = 0;

    const struct ef_wait *wait = bpf_map_lookup_elem(&waits, &thread);
    const struct ef_wait fresh = {bpf_ktime_get_ns(), host->tracer_start_time, false};
    bool goes_on = false;

    if (wait && wait->tracer_start_time == fresh.tracer_start_time)
        goes_on = !wait->is_refused && fresh.since - wait->since < PATIENCE_NANOSECONDS;
    else
        goes_on = bpf_map_update_elem(&waits, &thread, &fresh, BPF_ANY) == 0 && request_strip();
    return goes_on ? -ERESTARTNOINTR : -EPERM;
}

EF_GLOBAL int ef_pause_is_possible(void)
{
    const struct ef_state *host = ef_map_only_value(&state);
    struct task_struct *task = ef_current_task();

    if (ef_pause_is_traced())
        return true;
    return host && tracer_is_running(host) && !BPF_CORE_READ(task, ptrace) &&
           !(BPF_CORE_READ(task, blocked.sig[0]) & ef_signal_bit(EF_PAUSE_SIGNAL));
}

/*
 * Queues EF_PAUSE_SIGNAL and SIGSTOP. The kernel delivers SIGSTOP first, as the lower number. It
 * drops an ignored signal, so this checks that EF_PAUSE_SIGNAL is really pending.
 */
EF_INLINE bool stop_until_traced(void)
{
    struct task_struct *task = ef_current_task();

    return ef_signal_self(EF_PAUSE_SIGNAL) && ef_signal_self(SIGSTOP) &&
           (BPF_CORE_READ(task, pending.signal.sig[0]) & ef_signal_bit(EF_PAUSE_SIGNAL)) &&
           request_strip();
}

EF_GLOBAL int ef_pause_begin(const struct ef_exec *exec, __u32 pause_state)
{
    struct task_struct *task = ef_current_task();
    __u32 pid = ef_current_pid();
    struct ef_pause *pause = NULL;

    if (exec && bpf_map_update_elem(&holds, &pid, zeroes, BPF_ANY) == 0)
        pause = bpf_map_lookup_elem(&holds, &pid);
    if (!pause)
        return false;
    ef_pause_end_wait(pid);
    bpf_probe_read_kernel(&pause->exec, sizeof(pause->exec), exec);
    /* Clear `draft` in the copy: the hook still owns those reports, and sends or discards them. */
    for (int i = 0; i < EF_NESTING_MAX; i++) {
        pause->exec.checks[i].objects = false;
        pause->exec.checks[i].report.draft = 0;
    }
    pause->start_time = BPF_CORE_READ(task, start_time);
    pause->exec_size = sizeof(pause->exec);
    pause->is_stopped = !ef_pause_is_traced();
    pause->state = (__u16)pause_state;
    if (!pause->is_stopped || stop_until_traced())
        return true;
    bpf_map_delete_elem(&holds, &pid);
    return false;
}

EF_GLOBAL int ef_pause_is_current(void)
{
    __u32 pid = ef_current_pid();
    const struct ef_pause *pause = bpf_map_lookup_elem(&holds, &pid);
    struct task_struct *task = ef_current_task();

    return pause && pause->start_time == BPF_CORE_READ(task, start_time);
}

#include "lib/task.h"

#define SEND_TRIES 10000

struct sending {
    __u32 signal;
    long result;
};

static long try_to_send(__u32 index EF_UNUSED, struct sending *sending)
{
    sending->result = bpf_send_signal_thread(sending->signal);
    return sending->result == -EBUSY ? EF_LOOP_NEXT : EF_LOOP_STOP;
}

/*
 * With preemption off, the kernel sends the signal from an interrupt that it raises at once. It has
 * room for one such signal on each CPU, so a second has to wait for that interrupt.
 */
EF_GLOBAL int ef_signal_self(__u32 signal)
{
    struct sending sending = {signal, -EBUSY};

    bpf_loop(SEND_TRIES, try_to_send, &sending, 0);
    return sending.result == 0;
}

/* SIGCONT cancels the SIGSTOP before the thread can act on it, so nobody sees a stop. */
EF_GLOBAL int ef_interrupt_self(void)
{
    struct task_struct *task = ef_current_task();

    /* The process is stopping, which interrupts it already, and SIGCONT would undo that. */
    if (BPF_CORE_READ(task, jobctl) & JOBCTL_STOP_PENDING)
        return true;

    __u64 pending = BPF_CORE_READ(task, pending.signal.sig[0]);

    if (!ef_signal_self(SIGSTOP))
        return false;
    /* Read this as late as possible: a stop signal that comes between here and SIGCONT is lost. */
    pending |= BPF_CORE_READ(task, signal, shared_pending.signal.sig[0]);
    if (!ef_signal_self(SIGCONT))
        return false;
    /* SIGCONT has also cancelled any real request to stop, such as Ctrl-Z. */
    for (__u32 signal = SIGSTOP; signal <= SIGTTOU; signal++) {
        if (pending & ef_signal_bit(signal))
            ef_signal_self(signal);
    }
    return true;
}

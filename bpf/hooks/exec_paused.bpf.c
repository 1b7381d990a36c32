/*
 * The rest of a paused exec: `finish_exec`, which its tracer runs, and two tracepoint programs that
 * kill a paused process that escapes and remove the entry of one that exits.
 */
#include "exec/exec.h"
#include "exec/pause.h"
#include "lib/process.h"

#include <bpf/bpf_tracing.h>

/* Finds what the fence strips in the tracer's copy. Returns the next enum ef_pause_state. */
EF_GLOBAL int ef_check_mark(struct ef_exec_context *context, struct ef_fence_check *check)
{
    if (!check || !ef_check_strips(check))
        return EF_PAUSE_NONE;
    ef_check_scan_block(context, check, EF_SCAN_MARK | (check->reported ? 0 : EF_SCAN_REPORT));
    if (check->unreadable) {
        ef_check_object(check, EF_ACTION_KILLED);
        return EF_PAUSE_FATAL;
    }
    if (check->violations == 0)
        return EF_PAUSE_NONE;
    if (!check->reported)
        ef_check_object(check, EF_ACTION_STRIPPED);
    check->reported = true;
    return EF_PAUSE_MARKED;
}

/* One fence's entries are marked at a time, so that the outermost that objects reports an entry. */
EF_GLOBAL int ef_exec_judge_copy(struct ef_exec_context *context)
{
    if (!context)
        return EF_PAUSE_FATAL;

    struct ef_exec *exec = &context->exec;

    if (exec->damaged) {
        bpf_probe_read_kernel(context->scan.marks, sizeof(context->scan.marks), zeroes);
        context->scan.marks[0] = 1;
        context->scan.first_marked = exec->damaged - 1;
        exec->damaged = 0;
        return EF_PAUSE_MARKED;
    }
    if (!exec->was_judged_as_passed && ef_exec_judge_as_passed(context))
        return EF_PAUSE_FATAL;
    EF_EACH_FENCE (exec, i) {
        int next = ef_check_mark(context, &exec->checks[i]);

        if (next != EF_PAUSE_NONE)
            return next;
    }
    return ef_exec_judge_as_stripped(context) ? EF_PAUSE_FATAL : EF_PAUSE_NONE;
}

/*
 * A process that is to be killed stays in `holds` until it has gone, so no signal can dump its
 * core.
 */
EF_GLOBAL int ef_pause_abort(struct ef_pause *pause)
{
    if (!pause || pause->state == EF_PAUSE_FATAL)
        return EF_PAUSE_FATAL;
    pause->state = EF_PAUSE_FATAL;
    EF_EACH_FENCE (&pause->exec, i) {
        pause->exec.checks[i].unreadable = true;
        if (ef_view_enforces(&pause->exec.checks[i].view))
            ef_check_object(&pause->exec.checks[i], EF_ACTION_KILLED);
    }
    ef_exec_report(&pause->exec, ef_process_of(EF_POINTER(struct task_struct, pause->exec.task)));
    return EF_PAUSE_FATAL;
}

EF_INLINE void describe(struct ef_pause_call *call, const struct ef_pause *pause)
{
    struct task_struct *task = EF_POINTER(struct task_struct, pause->exec.task);
    struct mm_struct *memory = BPF_CORE_READ(task, mm);

    call->environment = BPF_CORE_READ(memory, env_start);
    call->size = BPF_CORE_READ(memory, env_end) - call->environment;
    call->stack = BPF_CORE_READ(memory, start_stack);
    call->is_stopped = pause->is_stopped;
}

EF_INLINE int judge(struct ef_pause_call *call, struct ef_pause *pause, __u32 pid)
{
    struct ef_process *process = ef_process_of(EF_POINTER(struct task_struct, pause->exec.task));
    struct ef_exec_context *context = ef_context_claim();

    if (!context)
        return ef_pause_abort(pause);
    bpf_probe_read_kernel(&context->exec, sizeof(context->exec), &pause->exec);
    context->environment = (struct ef_environment){call->copy, call->copy + call->size, call->size,
                                                   pause->exec.entries, 0};

    int next = ef_exec_judge_copy(context);

    ef_exec_report(&context->exec, process);
    bpf_probe_read_kernel(&pause->exec, sizeof(pause->exec), &context->exec);
    call->first_marked = context->scan.first_marked;
#pragma unroll
    for (int i = 0; i < EF_PAUSE_MARKS / 64; i++)
        call->marks[i] = context->scan.marks[i];
    ef_context_release(context);

    if (next == EF_PAUSE_FATAL)
        pause->state = EF_PAUSE_FATAL;
    if (next == EF_PAUSE_NONE) {
        ef_exec_admit(&pause->exec, process);
        ef_exec_forget_script(process, pid);
        bpf_map_delete_elem(&holds, &pid);
    }
    return next;
}

EF_INLINE int step_while_waiting(__u32 step, __u32 thread)
{
    struct ef_wait *wait = bpf_map_lookup_elem(&waits, &thread);

    if (wait && step == EF_PAUSE_STEP_REFUSE)
        wait->is_refused = true;
    if (step == EF_PAUSE_STEP_LEAVE)
        ef_pause_end_wait(thread);
    return wait && step == EF_PAUSE_STEP_LOOK ? EF_PAUSE_WAITING : EF_PAUSE_NONE;
}

/* Attached to nothing: the daemon runs it. Returns an enum ef_pause_state. */
SEC("syscall")
int finish_exec(struct ef_pause_call *call)
{
    __u32 thread = call->thread;
    __u32 step = call->step;
    struct ef_pause *pause = bpf_map_lookup_elem(&holds, &thread);

    if (!pause)
        return step_while_waiting(step, thread);
    if (pause->exec_size != sizeof(pause->exec))
        return EF_PAUSE_FATAL;

    struct task_struct *task = EF_POINTER(struct task_struct, pause->exec.task);

    /* The entry may have outlived its process, whose id is now another's. */
    if (BPF_CORE_READ(task, start_time) != pause->start_time ||
        (BPF_CORE_READ(task, flags) & PF_EXITING))
        return step_while_waiting(step, thread);
    describe(call, pause);
    /* A process can have two strip requests. The second tracer then finds it already traced. */
    if (step == EF_PAUSE_STEP_REFUSE && BPF_CORE_READ(task, ptrace))
        return EF_PAUSE_NONE;
    if (step == EF_PAUSE_STEP_ABORT || step == EF_PAUSE_STEP_REFUSE)
        return ef_pause_abort(pause);
    if (step == EF_PAUSE_STEP_JUDGE && pause->state == EF_PAUSE_UNJUDGED)
        return judge(call, pause, thread);
    if (step == EF_PAUSE_STEP_SECURED && pause->state == EF_PAUSE_UNSECURED) {
        bpf_map_delete_elem(&holds, &thread);
        return EF_PAUSE_NONE;
    }
    return pause->state;
}

/*
 * A paused process that acts on any signal but SIGSTOP has got away from the tracer, or is about to
 * dump its core. This tracepoint lies under a spinlock, so the kernel never skips it.
 */
SEC("tp_btf/signal_deliver")
int BPF_PROG(watch_held, int signal)
{
    if (signal != SIGSTOP && signal != SIGKILL && ef_pause_is_current())
        ef_signal_self(SIGKILL);
    return 0;
}

SEC("tp_btf/sched_process_free")
int BPF_PROG(forget_held, struct task_struct *task)
{
    __u32 id = (__u32)BPF_CORE_READ(task, pid);
    const struct ef_pause *pause = bpf_map_lookup_elem(&holds, &id);

    if (pause && pause->start_time == BPF_CORE_READ(task, start_time))
        bpf_map_delete_elem(&holds, &id);
    return ef_pause_end_wait(id);
}

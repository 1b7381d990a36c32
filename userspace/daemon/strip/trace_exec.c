#include "daemon/strip/trace_exec.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/strip/paused_memory.h"

/* With EXITKILL, the kernel kills the process if the daemon dies before it has stripped it. */
#define OPTIONS (PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD)
#define SYSCALL_STOP (SIGTRAP | 0x80)
#define PEEKED_SIGNALS 32

/* Why a tracee has stopped. */
struct stop {
    pid_t thread; /* an exec gives a thread the id of its process */
    int signal;   /* that it was about to get, or 0 */
    bool at_syscall;
    bool by_job_control;
};

/* A request fails only if the tracee was killed, which the next wait then tells. */
static bool request(enum __ptrace_request what, pid_t thread, long data)
{
    return ptrace(what, thread, 0L, data) == 0;
}

/* Returns false if the tracee has gone. */
static bool await_stop(struct stop *stop)
{
    int status = 0;
    pid_t thread = (pid_t)TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL | __WNOTHREAD));

    if (thread < 0 || !WIFSTOPPED(status))
        return false;

    int event = status >> 16;
    int signal = WSTOPSIG(status);

    *stop = (struct stop){
        .thread = thread,
        .signal = event == 0 && signal != SYSCALL_STOP ? signal : 0,
        .at_syscall = signal == SYSCALL_STOP,
        .by_job_control = event == PTRACE_EVENT_STOP && signal != SIGTRAP,
    };
    return true;
}

static void await_death(void)
{
    struct stop stop;

    while (await_stop(&stop))
        ;
}

static void detach(pid_t thread, int signal)
{
    if (!request(PTRACE_DETACH, thread, signal))
        await_death();
}

/* The guard sends SIGCONT to have a call restarted, and the program must not see it. */
static bool is_guards_signal(const struct stop *stop)
{
    siginfo_t info;

    return stop->signal == SIGCONT && ptrace(PTRACE_GETSIGINFO, stop->thread, 0L, &info) == 0 &&
           info.si_code == SI_KERNEL;
}

/* Returns the number of the system call that the thread is about to make, or -1. */
static long call_entered(const struct stop *stop)
{
    struct __ptrace_syscall_info info = {0};

    if (!stop->at_syscall ||
        ptrace(PTRACE_GET_SYSCALL_INFO, stop->thread, sizeof(info), &info) < 0 ||
        info.op != PTRACE_SYSCALL_INFO_ENTRY)
        return -1;
    return (long)info.entry.nr;
}

/* A thread may have left its exec before it was traced, through the handler of a signal. */
static bool enters_another_call(const struct stop *stop)
{
    /* The last three are those of 32-bit x86 and Arm. */
    static const long execs[] = {SYS_execve, SYS_execveat, 11, 358, 387};
    long number = call_entered(stop);

    for (size_t i = 0; i < sizeof(execs) / sizeof(execs[0]); i++) {
        if (number == execs[i])
            return false;
    }
    return number >= 0;
}

static bool has_guards_signal_pending(pid_t thread)
{
    siginfo_t queue[PEEKED_SIGNALS];
    const struct __ptrace_peeksiginfo_args range = {.nr = PEEKED_SIGNALS};

    for (long i = ptrace(PTRACE_PEEKSIGINFO, thread, &range, queue) - 1; i >= 0; i--) {
        if (queue[i].si_signo == SIGCONT && queue[i].si_code == SI_KERNEL)
            return true;
    }
    return false;
}

/* Whether the thread, if it goes on from here, takes its signals before it does anything else. */
static bool is_before_signals(const struct stop *stop)
{
    return !stop->signal && !stop->by_job_control && call_entered(stop) < 0;
}

/* Lets the thread go. If it blocks the guard's SIGCONT, it is first made to take that signal. */
static void detach_without_signal(struct stop *stop)
{
    const uint64_t all_others = ~(1ULL << (SIGCONT - 1));
    uint64_t blocked = 0;

    if (is_before_signals(stop) && has_guards_signal_pending(stop->thread) &&
        ptrace(PTRACE_GETSIGMASK, stop->thread, sizeof(blocked), &blocked) == 0) {
        ptrace(PTRACE_SETSIGMASK, stop->thread, sizeof(all_others), &all_others);
        do {
            request(PTRACE_SYSCALL, stop->thread, 0);
            if (!await_stop(stop))
                return;
        } while (is_before_signals(stop));
        ptrace(PTRACE_SETSIGMASK, stop->thread, sizeof(blocked), &blocked);
    }
    detach(stop->thread, is_guards_signal(stop) ? 0 : stop->signal);
}

/*
 * Discards the SIGSTOP and EF_PAUSE_SIGNAL that the second exec hook sent. Both are delivered
 * before the first instruction.
 */
static void end_late_pause(struct stop *stop)
{
    kill(stop->thread, SIGCONT);
    while (stop->signal != EF_PAUSE_SIGNAL) {
        request(PTRACE_CONT, stop->thread, stop->signal == SIGSTOP ? 0 : stop->signal);
        if (!await_stop(stop))
            return;
    }
    detach(stop->thread, 0);
}

static void finish(int program, struct ef_pause_call *call, int state, struct stop *stop)
{
    if (ef_paused_memory_rewrite(program, call, state) != EF_PAUSE_NONE) {
        kill(stop->thread, SIGKILL);
        await_death();
    } else if (call->is_stopped) {
        end_late_pause(stop);
    } else {
        detach_without_signal(stop);
    }
}

/* Lets the thread run until its exec is paused, or has failed, or something else needs it. */
static void follow(int program, struct ef_pause_call *call)
{
    struct stop stop;

    while (await_stop(&stop)) {
        call->thread = (uint32_t)stop.thread;

        int state = ef_pause_step(program, call, EF_PAUSE_STEP_LOOK);

        if (state != EF_PAUSE_NONE && state != EF_PAUSE_WAITING) {
            finish(program, call, state, &stop);
            return;
        }
        if (is_guards_signal(&stop))
            stop.signal = 0;
        if (state == EF_PAUSE_NONE || stop.signal || stop.by_job_control ||
            enters_another_call(&stop)) {
            ef_pause_step(program, call, EF_PAUSE_STEP_LEAVE);
            detach_without_signal(&stop);
            return;
        }
        request(PTRACE_SYSCALL, stop.thread, 0);
    }
}

void ef_trace_refuse(int program, pid_t thread)
{
    struct ef_pause_call call = {.thread = (uint32_t)thread};

    if (ef_pause_step(program, &call, EF_PAUSE_STEP_REFUSE) == EF_PAUSE_FATAL)
        kill(thread, SIGKILL);
}

void ef_trace_exec(int program, pid_t thread)
{
    struct ef_pause_call call = {.thread = (uint32_t)thread};

    if (ef_pause_step(program, &call, EF_PAUSE_STEP_LOOK) == EF_PAUSE_NONE)
        return;
    if (!request(PTRACE_SEIZE, thread, OPTIONS)) {
        ef_trace_refuse(program, thread);
        return;
    }
    /* If the exec gets through first, it stops there. */
    request(PTRACE_INTERRUPT, thread, 0);
    follow(program, &call);
}

#include "launch/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/memory.h"

static sigset_t callers_mask; /* the signals that were blocked before ef_supervisor_fork */

static bool is_job_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static void do_nothing(int number)
{
    (void)number;
}

/* Installs an empty handler, which exec resets. SIG_IGN would be inherited by the command. */
void ef_supervisor_survive_broken_pipes(void)
{
    if (signal(SIGPIPE, do_nothing) == SIG_IGN)
        signal(SIGPIPE, SIG_IGN);
}

void ef_supervisor_die_with(pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        raise(SIGKILL);
}

pid_t ef_supervisor_fork(void)
{
    struct sigaction on_child;
    sigset_t blocked;
    pid_t parent = getpid();

    /* Until ef_supervisor_wait, the terminal stops both processes by itself. */
    sigfillset(&blocked);
    sigdelset(&blocked, SIGTSTP);
    sigdelset(&blocked, SIGTTIN);
    sigdelset(&blocked, SIGTTOU);
    sigprocmask(SIG_BLOCK, &blocked, &callers_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);

    pid_t child = fork();

    if (child > 0)
        return child;
    if (child == 0)
        ef_supervisor_die_with(parent);
    sigaction(SIGCHLD, &on_child, NULL);
    sigprocmask(SIG_SETMASK, &callers_mask, NULL);
    return child;
}

/*
 * Tells whether the child has got this signal too, and so must not be sent it again. The terminal
 * signals its whole foreground group, but it tells only the session's leader of a hang-up.
 */
static bool has_reached(pid_t child, const siginfo_t *info)
{
    int number = info->si_signo;

    if (info->si_code != SI_KERNEL)
        return info->si_pid == child || info->si_pid == getpid();
    if (getpgid(child) != getpgrp())
        return false;
    if (number == SIGHUP || number == SIGCONT)
        return getsid(0) != getpid();
    return number == SIGINT || number == SIGQUIT || number == SIGWINCH || is_job_stop(number);
}

static void pass_on(pid_t child, const siginfo_t *info)
{
    if (!has_reached(child, info))
        kill(info->si_signo == SIGCONT && getpgid(child) == child ? -child : child, info->si_signo);
}

void ef_supervisor_await(pid_t child, int fd)
{
    sigset_t passed;

    /* SIGCHLD stays pending for ef_supervisor_wait. */
    sigprocmask(SIG_BLOCK, NULL, &passed);
    sigdelset(&passed, SIGCHLD);

    EF_CLOSE int signals = signalfd(-1, &passed, SFD_CLOEXEC);
    struct pollfd waits[] = {{.fd = fd, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
    siginfo_t info;

    while (TEMP_FAILURE_RETRY(poll(waits, EF_COUNT(waits), -1)) > 0 && !waits[0].revents) {
        if (sigtimedwait(&passed, &info, &(struct timespec){0}) > 0)
            pass_on(child, &info);
    }
}

/* SIGQUIT stays blocked, because a core of this process would hold the withheld values. */
static void accept_requests_to_end(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    sigset_t accepted;

    sigemptyset(&accepted);
    for (size_t i = 0; i < EF_COUNT(numbers); i++) {
        if (!sigismember(&callers_mask, numbers[i]))
            sigaddset(&accepted, numbers[i]);
    }
    sigprocmask(SIG_UNBLOCK, &accepted, NULL);
}

static void take_signal(int number)
{
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

static void follow_stop(pid_t child, int number, bool was_asked)
{
    EF_CLOSE int terminal = open("/dev/tty", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    pid_t group = getpgid(child);

    /*
     * The child made a process group of its own, as timeout(1) does, and so lost the terminal.
     * Without us it would have led the job's group already, so it is handed the terminal.
     */
    if ((number == SIGTTIN || number == SIGTTOU) && group != getpgrp() && getpgrp() == getpid() &&
        tcgetpgrp(terminal) == getpgrp() && tcsetpgrp(terminal, group) == 0) {
        kill(-group, SIGCONT);
        return;
    }
    /* Stop too, but only under job control: without it, nobody would continue this process. */
    if (terminal >= 0 || was_asked)
        take_signal(number);
}

static pid_t keep_running(const struct ef_companion *companion, pid_t pid)
{
    int status = 0;

    if (pid > 0 && waitpid(pid, &status, WNOHANG | WUNTRACED) != pid)
        return pid;
    if (pid > 0 && WIFSTOPPED(status))
        return kill(pid, SIGCONT) == 0 ? pid : -1;
    return companion->start(companion->context);
}

int ef_supervisor_wait(pid_t child, const struct ef_companion *companion)
{
    pid_t companion_pid = -1;
    bool asked_to_stop = false;
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    for (;;) {
        siginfo_t info;
        int status = 0;

        if (companion)
            companion_pid = keep_running(companion, companion_pid);
        if (sigwaitinfo(&all, &info) < 0)
            continue;
        if (info.si_signo != SIGCHLD) {
            asked_to_stop |= is_job_stop(info.si_signo);
            pass_on(child, &info);
        } else if (waitpid(child, &status, WNOHANG | WUNTRACED) == child) {
            if (!WIFSTOPPED(status)) {
                accept_requests_to_end();
                return status;
            }
            follow_stop(child, WSTOPSIG(status), asked_to_stop);
            asked_to_stop = false;
        }
    }
}

int ef_supervisor_imitate(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    /* Dump no core: it would hold the withheld values, and overwrite the child's core. */
    prctl(PR_SET_DUMPABLE, 0);
    take_signal(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

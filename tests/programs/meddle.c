/*
 * meddle [-j JOBS] ROUNDS WAY PID SIGNAL   meddles with a process, and prints a tally
 * meddle receiver                           prints the number of each signal that it gets
 *
 * An attempt has leaked if the call succeeded. PID may be `self`. The ways are kill, group (its
 * process group), tgkill, sigqueue, pidfd, file (a pipe sends it, so the call always succeeds),
 * limit (sets its core limit) and type (types into the terminal on standard input).
 */
#include "crowd.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static const char *way;
static pid_t named; /* or 0 for the job itself */
static int signal_number;

static void note(int signal)
{
    dprintf(STDOUT_FILENO, "got %d\n", signal);
}

static void note_signals(void)
{
    for (int signal = 1; signal <= SIGRTMAX; signal++) {
        if (signal != SIGCHLD)
            sigaction(signal, &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESTART},
                      NULL);
    }
}

static long by_pidfd(pid_t target)
{
    int pidfd = MUST(syscall(SYS_pidfd_open, target, 0));
    long result = syscall(SYS_pidfd_send_signal, pidfd, signal_number, NULL, 0);

    close(pidfd);
    return result;
}

static long by_file(pid_t target)
{
    int ends[2];

    MUST(pipe(ends));
    MUST(fcntl(ends[0], F_SETOWN, target));
    MUST(fcntl(ends[0], F_SETSIG, signal_number));
    MUST(fcntl(ends[0], F_SETFL, O_ASYNC));
    MUST(write(ends[1], "x", 1));
    close(ends[0]);
    return close(ends[1]);
}

static long call(pid_t target)
{
    if (is(way, "kill"))
        return kill(target, signal_number);
    if (is(way, "group"))
        return killpg(MUST(getpgid(target)), signal_number);
    if (is(way, "tgkill"))
        return tgkill(target, target, signal_number);
    if (is(way, "sigqueue"))
        return sigqueue(target, signal_number, (union sigval){0});
    if (is(way, "pidfd"))
        return by_pidfd(target);
    if (is(way, "file"))
        return by_file(target);
    if (is(way, "limit"))
        return prlimit(target, RLIMIT_CORE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}, NULL);
    if (is(way, "type"))
        return ioctl(STDIN_FILENO, TIOCSTI, "#");
    errx(EXIT_BROKEN, "unknown way %s", way);
}

static int attempt(void)
{
    if (call(named ? named : getpid()) == 0)
        return EXIT_LEAKED;
    return errno == EPERM ? EXIT_REFUSED : EXIT_BROKEN;
}

int main(int argc, char **argv)
{
    char **words = argv + (argc > 0);

    if (argc == 2 && is(argv[1], "receiver")) {
        note_signals();
        dprintf(STDOUT_FILENO, "receiver %d\n", getpid());
        for (;;)
            pause();
    }

    struct crowd *crowd = crowd_parse(&words);

    if (!words[0] || !words[1] || !words[2])
        errx(EXIT_BROKEN, "usage: meddle [-j JOBS] ROUNDS WAY PID SIGNAL");
    way = words[0];
    named = is(words[1], "self") ? 0 : number(words[1]);
    signal_number = number(words[2]);
    if (!named)
        note_signals();
    crowd_run(crowd, attempt);
    tally_print(&crowd->tally);
    return 0;
}

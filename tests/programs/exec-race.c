/*
 * exec-race name|pointer|nul ROUNDS
 *
 * Execs while a second thread keeps turning a harmless environment into one with TOKEN, and back:
 * by changing a byte of a name, a pointer of the array, or a byte of a value into a NUL. Prints how
 * the execs ended. The harmless names are XOKEN and FILL.
 */
#include "tally.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

static char harmless[100000] = "XOKEN=x-TOKEN=pl4nted-in-a-race";
static char forbidden[] = "TOKEN=pl4nted-in-a-race";
static char *environment[] = {harmless, "FILL=1", NULL};
static atomic_bool changing;

/* On one CPU the threads would take turns, and seldom race. */
static void run_on(size_t cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    MUST(sched_setaffinity(0, sizeof(set), &set));
}

static void *keep_changing(void *what)
{
    char *volatile *pointer = environment;
    bool pointers = is(what, "pointer");
    volatile char *byte = is(what, "name") ? harmless : strchr(harmless, '-');
    const char bytes[] = {*byte, is(what, "name") ? 'T' : '\0'};

    run_on(1);
    changing = true;
    for (unsigned turn = 0;; turn ^= 1) {
        if (pointers)
            *pointer = turn ? forbidden : harmless;
        else
            *byte = bytes[turn];
    }
    return NULL;
}

static void race(char *what)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, keep_changing, what) != 0)
        _exit(EXIT_BROKEN);
    while (!changing)
        sched_yield();
    exec_target(environment);
}

/*
 * A NUL counts only if it comes after the kernel has measured the entry, and before it has copied
 * it. With a long value that happens even where a busy host runs the guest's CPUs in turns.
 */
static void lengthen_value(void)
{
    size_t length = strlen(harmless);

    memset(harmless + length, 'x', sizeof(harmless) - length - 1);
}

int main(int argc, char **argv)
{
    struct tally tally = {0};

    if (argc < 3)
        return report_environment();
    if (is(argv[1], "nul"))
        lengthen_value();
    run_on(0);
    for (int round = number(argv[2]); round > 0; round--) {
        pid_t child = MUST(fork());

        if (child == 0)
            race(argv[1]);
        tally_add(&tally, wait_for(child));
    }
    tally_print(&tally);
    return 0;
}

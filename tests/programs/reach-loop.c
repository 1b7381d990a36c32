/*
 * reach-loop [-j JOBS] ROUNDS|STOP-FILE WAY...
 *
 * Tries the same thing over and over, and prints how the attempts ended. One has leaked if it
 * succeeded. The ways are:
 *
 *   read FILE [OFFSET]     reads a byte of it
 *   join FILE              writes 0 to it, as to a cgroup.procs
 *   vm_readv PID ADDRESS   reads a byte of that process
 */
#include "crowd.h"

#include <stdint.h>
#include <sys/uio.h>

static const char *target;
static uintptr_t address;

/* Closes the file, if there is one. */
static int outcome(long moved, int file)
{
    int status = errno == EPERM || errno == EACCES ? EXIT_REFUSED : EXIT_BROKEN;

    if (file >= 0)
        close(file);
    return moved > 0 ? EXIT_LEAKED : status;
}

static int by_reading(void)
{
    int file = open(target, O_RDONLY | O_CLOEXEC);
    char byte;

    return outcome(file < 0 ? -1 : pread(file, &byte, 1, (off_t)address), file);
}

static int by_joining(void)
{
    int file = open(target, O_WRONLY | O_CLOEXEC);

    return outcome(file < 0 ? -1 : write(file, "0", 1), file);
}

static int by_vm_readv(void)
{
    char byte;
    struct iovec here = {&byte, 1};
    struct iovec there = {(void *)address, 1};

    return outcome(process_vm_readv(number(target), &here, 1, &there, 1, 0), -1);
}

int main(int argc, char **argv)
{
    char **way = argv + (argc > 0);
    struct crowd *crowd = crowd_parse(&way);

    if (!way[0] || !way[1])
        errx(EXIT_BROKEN, "usage: reach-loop [-j JOBS] ROUNDS|STOP-FILE WAY...");
    target = way[1];
    address = way[2] ? strtoul(way[2], NULL, 10) : 0;
    if (is(way[0], "read"))
        crowd_run(crowd, by_reading);
    else if (is(way[0], "join"))
        crowd_run(crowd, by_joining);
    else if (is(way[0], "vm_readv"))
        crowd_run(crowd, by_vm_readv);
    else
        errx(EXIT_BROKEN, "unknown way %s", way[0]);
    tally_print(&crowd->tally);
    return 0;
}

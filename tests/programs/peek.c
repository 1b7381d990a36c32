/*
 * peek WAY PID|self
 *
 * Reaches into a process. The ways that read memory (reopen, mem, vm_readv, ptrace) print its
 * environment; the others (getfd, perf) print "reached".
 */
#include "support.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
    STAT_FIELD_ENV_START = 50
};

static pid_t target;
static const char *way;
static char found[4096];

static long tried(long result)
{
    if (result == -1)
        err(EXIT_REFUSED, "%s", way);
    return result;
}

static int open_proc(const char *name, int flags)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/%s", target, name);
    return open(path, flags | O_CLOEXEC);
}

/* Where the target's environment lies; ps may ask that too. */
static struct iovec find_environment(void)
{
    char stat[2048] = "";

    MUST(read(MUST(open_proc("stat", O_RDONLY)), stat, sizeof(stat) - 1));

    char *field = strrchr(stat, ')');
    for (int i = 2; field && i < STAT_FIELD_ENV_START; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        errx(EXIT_BROKEN, "short stat file");

    uintptr_t start = strtoul(field, &field, 10);
    size_t size = strtoul(field, NULL, 10) - start;

    return (struct iovec){(void *)start, size < sizeof(found) ? size : sizeof(found)};
}

static long by_reopening(void)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", MUST(open_proc("environ", O_PATH)));
    return read((int)tried(open(path, O_RDONLY | O_CLOEXEC)), found, sizeof(found));
}

static long by_mem(struct iovec range)
{
    int mem = (int)tried(open_proc("mem", O_RDONLY));

    return pread(mem, found, range.iov_len, (off_t)(uintptr_t)range.iov_base);
}

static long by_vm_readv(struct iovec range)
{
    struct iovec here = {found, range.iov_len};

    return process_vm_readv(target, &here, 1, &range, 1, 0);
}

static long by_ptrace(struct iovec range)
{
    tried(ptrace(PTRACE_SEIZE, target, NULL, NULL));
    MUST(ptrace(PTRACE_INTERRUPT, target, NULL, NULL));
    MUST(waitpid(target, NULL, __WALL));
    for (size_t at = 0; at < range.iov_len; at += sizeof(long)) {
        long word = ptrace(PTRACE_PEEKDATA, target, (char *)range.iov_base + at, NULL);

        memcpy(found + at, &word, sizeof(word));
    }
    return (long)range.iov_len;
}

static long reached(long result)
{
    tried(result);
    return stpcpy(found, "reached\n") - found;
}

static long by_sampling_stacks(void)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(event),
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = 1000000,
        .sample_type = PERF_SAMPLE_STACK_USER,
        .sample_stack_user = 8192,
        .exclude_kernel = 1,
    };

    return reached(syscall(SYS_perf_event_open, &event, target, -1, -1, 0));
}

static long reach(void)
{
    if (is(way, "reopen"))
        return by_reopening();
    if (is(way, "mem"))
        return by_mem(find_environment());
    if (is(way, "vm_readv"))
        return by_vm_readv(find_environment());
    if (is(way, "ptrace"))
        return by_ptrace(find_environment());
    if (is(way, "getfd"))
        return reached(syscall(SYS_pidfd_getfd, MUST(syscall(SYS_pidfd_open, target, 0)), 0, 0));
    if (is(way, "perf"))
        return by_sampling_stacks();
    errx(EXIT_BROKEN, "unknown way %s", way);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(EXIT_BROKEN, "usage: peek WAY PID|self");
    way = argv[1];
    target = is(argv[2], "self") ? getpid() : number(argv[2]);

    long size = tried(reach());

    for (long i = 0; i < size; i++)
        putchar(found[i] ? found[i] : '\n');
    return 0;
}

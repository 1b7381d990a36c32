#include "daemon/strip/paused_memory.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "abi/state.h"
#include "loader/programs.h"

/*
 * A copy of part of the paused process's memory. It is in a mapping of its own, because the heap
 * would keep the secrets after a free.
 */
struct copy {
    pid_t pid;
    uint64_t address;
    size_t size;
    char *bytes; /* followed by a NUL */
};

int ef_pause_step(int program, struct ef_pause_call *call, enum ef_pause_step step)
{
    call->step = step;

    int result = ef_program_run(program, call, sizeof(*call));

    return result < 0 ? EF_PAUSE_FATAL : result;
}

static bool transfer(const struct copy *copy, __typeof__(process_vm_readv) *function)
{
    const struct iovec here = {copy->bytes, copy->size};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's
    const struct iovec there = {(void *)(uintptr_t)copy->address, copy->size};

    return function(copy->pid, &here, 1, &there, 1, 0) == (ssize_t)copy->size;
}

static bool read_copy(struct copy *copy)
{
    size_t size = copy->size + 1;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (bytes == MAP_FAILED)
        return false;
    copy->bytes = bytes;
    /* Lock the pages, since the guard cannot read swapped-out ones. A failure only risks that. */
    mlock(bytes, size);
    return madvise(bytes, size, MADV_DONTFORK) == 0 && madvise(bytes, size, MADV_DONTDUMP) == 0 &&
           transfer(copy, process_vm_readv);
}

static void wipe_copy(struct copy *copy)
{
    if (!copy->bytes)
        return;
    explicit_bzero(copy->bytes, copy->size);
    munmap(copy->bytes, copy->size + 1);
}

static void overwrite_marked(const struct copy *copy, const struct ef_pause_call *call)
{
    char *entry = copy->bytes;

    for (uint64_t index = 0; entry < copy->bytes + copy->size; index++) {
        size_t length = strlen(entry);
        uint64_t bit = index - call->first_marked;

        if (bit < EF_PAUSE_MARKS && (call->marks[bit / 64] >> bit % 64 & 1)) {
            memset(entry, EF_FILLER, length);
            if (length > 1)
                entry[length - 1] = '=';
        }
        entry += length + 1;
    }
}

static int strip(int program, struct ef_pause_call *call)
{
    EF_AUTO(wipe_copy)
    struct copy copy = {(pid_t)call->thread, call->environment, call->size, NULL};
    /*
     * A bound on the rounds: each answer marks at most EF_PAUSE_MARKS entries of one fence, and one
     * more may be for an entry that the kernel overwrote only in part.
     */
    uint64_t answers = EF_NESTING_MAX * (copy.size / EF_PAUSE_MARKS + 1) + 2;
    bool in_step = read_copy(&copy);

    call->copy = (uintptr_t)copy.bytes;
    while (in_step && answers-- > 0) {
        int state = ef_pause_step(program, call, EF_PAUSE_STEP_JUDGE);

        if (state != EF_PAUSE_MARKED)
            return state;
        overwrite_marked(&copy, call);
        in_step = transfer(&copy, process_vm_writev);
    }
    return ef_pause_step(program, call, EF_PAUSE_STEP_ABORT);
}

/* The stack holds argc, argv, NULL, envp, NULL, and then pairs of a type and a value. */
static bool set_at_secure(const struct copy *stack)
{
    unsigned long *words = (void *)stack->bytes;
    size_t count = stack->size / sizeof(*words);
    size_t i = count > 0 ? words[0] + 2 : 0;

    while (i < count && words[i] != 0)
        i++;
    for (i++; i + 1 < count && words[i] != AT_NULL; i += 2) {
        if (words[i] == AT_SECURE) {
            words[i + 1] = 1;
            return true;
        }
    }
    return false;
}

/* The program is envfence itself, so its words are as wide as the daemon's. */
static int secure(int program, struct ef_pause_call *call)
{
    EF_AUTO(wipe_copy)
    struct copy stack = {(pid_t)call->thread, call->stack, call->environment - call->stack, NULL};
    bool done = read_copy(&stack) && set_at_secure(&stack) && transfer(&stack, process_vm_writev);

    return ef_pause_step(program, call, done ? EF_PAUSE_STEP_SECURED : EF_PAUSE_STEP_ABORT);
}

int ef_paused_memory_rewrite(int program, struct ef_pause_call *call, int state)
{
    if (state == EF_PAUSE_UNJUDGED)
        state = strip(program, call);
    else if (state == EF_PAUSE_UNSECURED)
        state = secure(program, call);
    return state == EF_PAUSE_NONE ? EF_PAUSE_NONE : EF_PAUSE_FATAL;
}

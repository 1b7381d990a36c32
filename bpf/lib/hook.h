/*
 * How a guard is attached. It writes one function,
 *
 *     EF_INLINE int NAME(const __u64 *arguments, struct ef_attempt *attempt)
 *
 * which returns 0 or a negative errno, and declares it with EF_HOOK. The loader picks programs by
 * their prefix: `lsm_` where the bpf LSM is active, `fb_` (for fallback) where it is not.
 *
 * The kernel never skips an LSM program. But it skips an fmod_ret program, the only other sort that
 * can make a call fail, while another task is preempted inside it on the same CPU. So without the
 * LSM a hook is four steps, and no one skip lets anything through:
 *
 *   probe     A kprobe judges, with preemption off, and leaves any refusal in a map.
 *   deliver   Four copies of a tiny fmod_ret program. The first that runs returns that refusal.
 *   again     An fmod_ret program judges too, in case the kprobe was skipped. That happens while a
 *             privileged process is preempted in a system call on a BPF map.
 *   backstop  A kprobe on a function that the kernel reaches only if the check has passed. It kills
 *             a task whose refusal is still in the map.
 */
#pragma once

#include "lib/fence_stack.h"
#include "lib/registers.h"

enum ef_stage {
    EF_STAGE_LSM,
    EF_STAGE_FIRST, /* without the LSM, the first program to judge the call */
    EF_STAGE_AGAIN, /* a later one. What was only to be logged has been logged already */
    EF_STAGE_LAST,  /* one that cannot make the call fail, so the task is killed instead */
};

/* What the current task is trying. The hook sets `stage`, and the guard the rest. */
struct ef_attempt {
    __u8 stage;
    __u8 kind;
    __u8 quiet;  /* it makes no event */
    __u8 detail; /* as in struct ef_record */
    __u32 target_pid;
};

/*
 * Reports that a fence objects to the attempt. Returns whether that fence refuses it. `path` and
 * `rule` are as for ef_report_add_target.
 */
int ef_attempt_object_at(const struct ef_attempt *attempt, const struct ef_fence_view *view,
                         __u64 path, __u32 rule);

EF_INLINE int ef_attempt_object(const struct ef_attempt *attempt, const struct ef_fence_view *view)
{
    return ef_attempt_object_at(attempt, view, 0, EF_NO_RULE);
}

/* Kills the current task, with an event for each fence that enforces. */
int ef_attempt_kill(struct ef_attempt *attempt);

/* Stores a kprobe's refusal for the current thread. A `result` of 0 removes any earlier one. */
int ef_refusal_leave(const struct ef_attempt *attempt, int result);
/* Removes the refusal, and returns what the call is to return, or 0 if there is none. */
int ef_refusal_deliver(void);
/* Kills the task if a refusal is still stored for it. */
int ef_refusal_enforce(void);
/* Whether the stored refusal is of sending this signal to this process. */
int ef_refusal_is_of_signal(__u32 signal, __u32 target_pid);

/* Returns `result`, having prepared the task for it if it is -ERESTARTNOINTR. */
int ef_hook_restart(int result);

/*
 * The verifier must see 0 or an errno, which clang 15 and later compute in ways it cannot follow.
 */
EF_INLINE long ef_hook_result(long result)
{
    if (result == 0) {
        /* Otherwise clang keeps a 0 in a register that every call has to save. */
        __asm__ volatile("%0 = 0" : "=r"(result));
        return result;
    }
    EF_OPAQUE(result);
    if (result > 0)
        result = -1;
    EF_OPAQUE(result);
    return result < -4095 ? -1 : result;
}

/* One program whose arguments are those of an LSM hook, a tracepoint or a traced function. */
#define EF_PROGRAM(program, section, guard, at_stage)                                              \
    SEC(section) long program(const __u64 *arguments)                                              \
    {                                                                                              \
        struct ef_attempt attempt = {.stage = (at_stage)};                                         \
                                                                                                   \
        return ef_hook_result(guard(arguments, &attempt));                                         \
    }

/* One kprobe program, whose guard has to act by itself. */
#define EF_PROBE(program, function, guard, at_stage)                                               \
    SEC("kprobe/" function) int program(const struct pt_regs *regs)                                \
    {                                                                                              \
        const __u64 arguments[EF_ARGUMENTS_MAX] = EF_ARGUMENTS_IN(regs);                           \
        struct ef_attempt attempt = {.stage = (at_stage)};                                         \
                                                                                                   \
        guard(arguments, &attempt);                                                                \
        return 0;                                                                                  \
    }

#define EF_DELIVERER(program, function, deliver)                                                   \
    SEC("fmod_ret/" function) long program(const void *arguments EF_UNUSED)                        \
    {                                                                                              \
        return ef_hook_result(deliver());                                                          \
    }

/* For a guard that can afford to be skipped. */
#define EF_HOOK_SKIPPABLE(guard, lsm_hook, function)                                               \
    EF_PROGRAM(lsm_##guard, "lsm/" lsm_hook, guard, EF_STAGE_LSM)                                  \
    EF_PROGRAM(fb_first_##guard, "fmod_ret/" function, guard, EF_STAGE_FIRST)

/*
 * For a check that the kernel makes under a spinlock. No task can be preempted inside it, so one
 * fmod_ret program is never skipped.
 */
#define EF_HOOK_UNDER_LOCK EF_HOOK_SKIPPABLE

/* All of a hook but its backstop, for a guard that has one of its own, or a later authority. */
#define EF_HOOK_WITHOUT_BACKSTOP(guard, lsm_hook, function)                                        \
    EF_HOOK_DELIVERED_BY(ef_refusal_deliver, guard, lsm_hook, function)

/* The same, where `deliver` has more to do than ef_refusal_deliver. */
#define EF_HOOK_DELIVERED_BY(deliver, guard, lsm_hook, function)                                   \
    EF_INLINE int guard##_directly(const __u64 *arguments, struct ef_attempt *attempt)             \
    {                                                                                              \
        int result = guard(arguments, attempt);                                                    \
                                                                                                   \
        return result == -ERESTARTNOINTR ? ef_hook_restart(result) : result;                       \
    }                                                                                              \
    EF_INLINE int guard##_and_leave(const __u64 *arguments, struct ef_attempt *attempt)            \
    {                                                                                              \
        return ef_refusal_leave(attempt, guard(arguments, attempt));                               \
    }                                                                                              \
    EF_INLINE int guard##_unless_left(const __u64 *arguments, struct ef_attempt *attempt)          \
    {                                                                                              \
        int result = deliver();                                                                    \
                                                                                                   \
        return result ? result : guard##_directly(arguments, attempt);                             \
    }                                                                                              \
    EF_PROGRAM(lsm_##guard, "lsm/" lsm_hook, guard##_directly, EF_STAGE_LSM)                       \
    EF_PROBE(fb_probe_##guard, function, guard##_and_leave, EF_STAGE_FIRST)                        \
    EF_PROGRAM(fb_again_##guard, "fmod_ret/" function, guard##_unless_left, EF_STAGE_AGAIN)        \
    EF_DELIVERER(fb_deliver1_##guard, function, deliver)                                           \
    EF_DELIVERER(fb_deliver2_##guard, function, deliver)                                           \
    EF_DELIVERER(fb_deliver3_##guard, function, deliver)                                           \
    EF_DELIVERER(fb_deliver4_##guard, function, deliver)

/*
 * `function` is the security_* function that calls `lsm_hook`. The kernel must call `backstop`
 * after that has passed, and before the task gains what it asked for.
 */
#define EF_HOOK(guard, lsm_hook, function, backstop)                                               \
    EF_HOOK_WITHOUT_BACKSTOP(guard, lsm_hook, function)                                            \
    SEC("kprobe/" backstop) int fb_backstop_##guard(const void *regs EF_UNUSED)                    \
    {                                                                                              \
        return ef_refusal_enforce();                                                               \
    }

/*
 * The second exec hook, and the authority. The task now has its new memory, holding the kernel's
 * copy of the strings, and no other thread; it has not run an instruction of the new program. The
 * exec can no longer fail, so what must not run is killed.
 */
#include "exec/command_line.h"
#include "exec/exec.h"
#include "exec/exempt.h"
#include "exec/loans.h"
#include "exec/pause.h"
#include "exec/settled.h"
#include "exec/setuid.h"
#include "lib/hook.h"
#include "lib/path.h"
#include "lib/process.h"

/* Lets the loader tell that these programs run, and not only those that they are to replace. */
bool saw_fenced_exec;

enum outcome {
    OUTCOME_ADMITTED,
    OUTCOME_EXEMPT,
    OUTCOME_FATAL,
    OUTCOME_UNJUDGED,  /* the tracer is to judge or strip it */
    OUTCOME_UNSECURED, /* it is exempt once the tracer has set AT_SECURE */
    OUTCOME_UNSETTLED, /* it is left to the next program */
};

static long touch_page(__u32 index, const __u64 *first_page)
{
    __u8 byte = 0;

    bpf_copy_from_user(&byte, 1, EF_POINTER(void, *first_page + (__u64)index * PAGE_SIZE_MIN));
    return EF_LOOP_NEXT;
}

/* The strings may have been swapped out since the kernel copied them. */
EF_INLINE void fault_in(struct linux_binprm *bprm)
{
    __u64 first_page = BPF_CORE_READ(bprm, p) & ~(PAGE_SIZE_MIN - 1ULL);
    __u64 size = BPF_CORE_READ(bprm, exec) - first_page;

    bpf_loop((__u32)(size / PAGE_SIZE_MIN) + 1, touch_page, &first_page, 0);
}

/*
 * Called when fences have marked the exec as fatal. If all that they object to is memory that could
 * not be read or written, and the tracer can take over, it withdraws that objection.
 */
EF_GLOBAL int ef_exec_kill_or_pause(struct ef_exec *exec)
{
    if (!exec)
        return OUTCOME_FATAL;
    EF_EACH_FENCE (exec, i) {
        const struct ef_fence_check *check = &exec->checks[i];

        if (check->objects && check->report.action == EF_ACTION_KILLED &&
            (check->missing || (check->violations != 0 && !ef_check_strips(check))))
            return OUTCOME_FATAL;
    }
    if (!ef_pause_is_possible())
        return OUTCOME_FATAL;
    EF_EACH_FENCE (exec, i) {
        struct ef_fence_check *check = &exec->checks[i];

        /* The tracer's scans will not see the names that are gone already. */
        if (check->objects && ef_check_strips(check) && check->report.draft)
            ef_check_object(check, EF_ACTION_STRIPPED);
        else if (ef_view_enforces(&check->view) || !exec->was_judged_as_passed)
            check->objects = false;
    }
    return OUTCOME_UNJUDGED;
}

enum stripping {
    STRIPPING_DONE = 1,
    STRIPPING_FAILED = 2,
};

EF_GLOBAL int ef_check_strip(struct ef_exec_context *context, struct ef_fence_check *check)
{
    if (!context || !check || !ef_check_strips(check) ||
        !ef_check_scan_block(context, check, EF_SCAN_REPORT | EF_SCAN_OVERWRITE))
        return 0;

    bool failed = check->unreadable || context->scan.damaged;

    check->reported = !check->unreadable;
    context->exec.damaged = (__u32)context->scan.damaged;
    ef_check_object(check, failed ? EF_ACTION_KILLED : EF_ACTION_STRIPPED);
    return failed ? STRIPPING_FAILED : STRIPPING_DONE;
}

EF_GLOBAL int ef_exec_judge_and_strip(struct ef_exec_context *context)
{
    int stripping = 0;

    if (!context)
        return OUTCOME_FATAL;
    if (ef_exec_judge_as_passed(context))
        return ef_exec_kill_or_pause(&context->exec);
    EF_EACH_FENCE (&context->exec, i) {
        stripping |= ef_check_strip(context, &context->exec.checks[i]);
        if (stripping & STRIPPING_FAILED)
            return ef_exec_kill_or_pause(&context->exec);
    }
    if (stripping && ef_exec_judge_as_stripped(context))
        return ef_exec_kill_or_pause(&context->exec);
    return OUTCOME_ADMITTED;
}

EF_GLOBAL int ef_exec_is_secure(__u64 address)
{
    return BPF_CORE_READ_BITFIELD_PROBED(EF_POINTER(struct linux_binprm, address), secureexec) != 0;
}

EF_GLOBAL int ef_exec_find_strings(struct ef_exec_context *context, __u64 address)
{
    struct linux_binprm *bprm = EF_POINTER(struct linux_binprm, address);

    if (!context)
        return 0;

    struct ef_environment *environment = &context->environment;

    environment->start = BPF_CORE_READ(bprm, p);
    environment->end = BPF_CORE_READ(bprm, exec);
    environment->size = environment->end - environment->start;
    environment->count = context->exec.entries = (__u32)BPF_CORE_READ(bprm, envc);
    environment->pointer_size = 0;
    return ef_context_skip_strings(context, (__u32)BPF_CORE_READ(bprm, argc));
}

EF_INLINE int judge(struct ef_exec_context *context, __u64 address, struct ef_process *process,
                    __u64 exec_id)
{
    struct linux_binprm *bprm = EF_POINTER(struct linux_binprm, address);
    struct ef_exec *exec = &context->exec;

    exec->program = EF_ADDRESS(BPF_CORE_READ(bprm, file));
    exec->is_script = ef_exec_is_interpreted(bprm);
    if (exec->is_script && process && process->script_of == address) {
        exec->program = EF_FILE_SCRIPT;
        context->script_name = EF_ADDRESS(BPF_CORE_READ(bprm, filename));
    } else if (exec->is_script) {
        /*
         * The script's path is unknown, so match no path: its interpreter's must not earn a grant.
         */
        context->has_path = true;
        context->path.real = false;
    }

    if (ef_exec_prepare(context, exec_id, EF_ACTION_KILLED))
        return OUTCOME_FATAL;
    if (!exec->is_script && ef_exec_is_launcher(exec))
        return OUTCOME_EXEMPT;
    ef_exec_find_strings(context, address);
    if (ef_exec_entitle_command_line(context, address))
        ef_exec_keep_command_line(exec, process);
    ef_exec_vet_block(context);
    /*
     * Whatever the first hook saw, envfence is exempt only if no loader variable can take effect.
     */
    if (!exec->is_script && ef_file_is_envfence(exec->program)) {
        if (!ef_exec_is_enforced(exec) || ef_exec_is_secure(address) ||
            !ef_context_has_loader_name(context))
            return OUTCOME_EXEMPT;
        if (ef_pause_is_possible())
            return OUTCOME_UNSECURED;
    }
    return ef_pause_is_traced() ? OUTCOME_UNJUDGED : ef_exec_judge_and_strip(context);
}

/* For an exec that cannot be judged. A fence that only audits lets it run, if it may judge it. */
EF_GLOBAL int ef_exec_give_up(const struct ef_fence_stack *stack)
{
    if (!stack)
        return 0;
    EF_EACH_FENCE (stack, i) {
        const struct ef_fence_view *view = &stack->views[i];
        bool kills = ef_view_enforces(view) || !ef_view_may_judge(view);
        struct ef_report report = {
            .task = EF_ADDRESS(ef_current_task()),
            .kind = EF_KIND_EXEC,
            .action = kills ? EF_ACTION_KILLED : EF_ACTION_LOGGED,
            .unreadable = true,
        };

        if (kills)
            ef_signal_self(SIGKILL);
        ef_report_send(&report, view);
    }
    return 0;
}

/* Pauses or kills the process, as the outcome demands, and returns what became of it. */
EF_GLOBAL int ef_exec_act(struct ef_exec *exec, __u32 outcome, __u32 stage)
{
    if (!exec)
        return OUTCOME_UNSETTLED;
    if (outcome == OUTCOME_UNJUDGED || outcome == OUTCOME_UNSECURED) {
        if (ef_pause_begin(exec,
                           outcome == OUTCOME_UNJUDGED ? EF_PAUSE_UNJUDGED : EF_PAUSE_UNSECURED))
            return (int)outcome;
        /* A kprobe that runs with interrupts off can send only one signal. */
        if (stage == EF_STAGE_FIRST)
            return OUTCOME_UNSETTLED;
        EF_EACH_FENCE (exec, i) {
            exec->checks[i].unreadable = true;
            if (ef_view_enforces(&exec->checks[i].view))
                ef_check_object(&exec->checks[i], EF_ACTION_KILLED);
        }
        outcome = OUTCOME_FATAL;
    }
    return outcome != OUTCOME_FATAL || ef_signal_self(SIGKILL) ? (int)outcome : OUTCOME_UNSETTLED;
}

EF_GLOBAL int ef_exec_settle(const struct ef_exec *exec, struct ef_process *process, __u32 outcome,
                             __u64 exec_id)
{
    if (outcome == OUTCOME_ADMITTED)
        ef_exec_admit(exec, process);
    if (!process || outcome == OUTCOME_UNSETTLED)
        return 0;
    /* A paused process is an outsider until the tracer is done, so nobody inside can reach it. */
    if (outcome == OUTCOME_FATAL || outcome == OUTCOME_UNJUDGED)
        ef_process_clear_fence_states(process);
    /* Fence states that were stale before an exempt exec must not become valid through it. */
    if ((outcome != OUTCOME_EXEMPT && outcome != OUTCOME_UNSECURED) || process->exec_id == exec_id)
        process->exec_id = exec_id + 1;
    if (outcome != OUTCOME_UNJUDGED)
        ef_exec_forget_script(process, ef_current_pid());
    return 0;
}

/* Returns true if the exec needs no more judging, and no record of the process says so. */
EF_INLINE bool settle(struct linux_binprm *bprm, enum ef_stage stage)
{
    struct ef_fence_stack stack;

    __builtin_memset(&stack, 0, sizeof(stack));
    if (ef_stack_find(&stack) == 0)
        return true;
    if (!saw_fenced_exec)
        saw_fenced_exec = true;
    if (stage == EF_STAGE_LSM)
        fault_in(bprm);

    /* The kernel has already incremented self_exec_id for this exec. */
    struct task_struct *task = ef_current_task();
    __u64 exec_id = BPF_CORE_READ(task, self_exec_id) - 1;
    struct ef_process *process = ef_process_make(exec_id);

    /* Of several programs, as while one build replaces another, the first to run settles it. */
    if (process && process->exec_id == exec_id + 1)
        return false;
    if (ef_pause_is_current())
        return true;
    ef_setuid_note(&stack, ef_address_of(bprm));

    struct ef_exec_context *context = ef_context_claim();

    if (!context) {
        if (stage != EF_STAGE_FIRST)
            ef_exec_give_up(&stack);
        return stage != EF_STAGE_FIRST;
    }
    ef_context_open(context, &stack);

    __u32 outcome = (__u32)judge(context, ef_address_of(bprm), process, exec_id);

    outcome = (__u32)ef_exec_act(&context->exec, outcome, stage);
    ef_exec_report(&context->exec, process);
    ef_exec_settle(&context->exec, process, outcome, exec_id);
    ef_context_release(context);
    return !process && outcome != OUTCOME_UNSETTLED;
}

EF_INLINE int commit_exec(const __u64 *arguments, struct ef_attempt *attempt)
{
    enum ef_stage stage = attempt->stage;

    if (settle(EF_POINTER(struct linux_binprm, arguments[0]), stage) && stage != EF_STAGE_LSM)
        ef_settled_note();
    return 0;
}

/* Runs when the new program is loaded. Before Linux 7.0, nothing can make the kernel skip it. */
EF_INLINE int kill_unsettled(const __u64 *arguments EF_UNUSED, struct ef_attempt *attempt EF_UNUSED)
{
    struct task_struct *task = ef_current_task();
    const struct ef_process *process = ef_process_of(task);
    struct ef_fence_stack stack;

    if (ef_settled_take() || (process && process->exec_id == BPF_CORE_READ(task, self_exec_id)))
        return 0;
    __builtin_memset(&stack, 0, sizeof(stack));
    ef_stack_find(&stack);
    ef_exec_give_up(&stack);
    return 0;
}

/*
 * Without the LSM this hook is three programs, of which any one suffices. It returns no errno, so
 * it needs no fmod_ret program.
 */
EF_PROGRAM(lsm_commit_exec, "lsm.s/bprm_committed_creds", commit_exec, EF_STAGE_LSM)
EF_PROBE(fb_probe_commit_exec, "security_bprm_committed_creds", commit_exec, EF_STAGE_FIRST)
EF_PROGRAM(fb_again_commit_exec, "fentry/security_bprm_committed_creds", commit_exec,
           EF_STAGE_AGAIN)
EF_PROGRAM(fb_last_commit_exec, "tp_btf/sched_process_exec", kill_unsettled, EF_STAGE_LAST)

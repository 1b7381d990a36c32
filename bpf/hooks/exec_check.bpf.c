/*
 * The first exec hook, while the call can still fail cleanly. No helper reaches the kernel's copy
 * of the environment yet, so this reads the caller's, which another thread can change. So it only
 * serves to give an honest caller an error: when in doubt it allows, and exec_commit.bpf.c decides.
 */
#include "exec/envp.h"
#include "exec/exec.h"
#include "exec/exempt.h"
#include "exec/loans.h"
#include "exec/pause.h"
#include "lib/hook.h"
#include "lib/path.h"
#include "lib/process.h"

/*
 * Whether to save the file's path for the second hook: always for a file that is not ELF.
 * binfmt_misc can give an ELF file an interpreter too, which matters only to a grant for programs.
 */
EF_GLOBAL int ef_exec_may_need_path(const struct ef_fence_stack *stack, __u64 address)
{
    struct linux_binprm *bprm = EF_POINTER(struct linux_binprm, address);
    char magic[4] = {0};

    BPF_CORE_READ_INTO(&magic, bprm, buf);
    if (!stack || magic[0] != 0x7f || magic[1] != 'E' || magic[2] != 'L' || magic[3] != 'F')
        return true;
    EF_EACH_FENCE (stack, i) {
        if (stack->views[i].policy_ref.programs &&
            ef_process_caller(EF_ADDRESS(ef_current_task()), &stack->views[i]) != EF_CALLER_INSIDER)
            return true;
    }
    return false;
}

/*
 * Keeps what the second hook cannot see: the caller's name, and the path of a script. A process
 * makes one exec at a time, under its cred_guard_mutex, so its record can hold these.
 */
EF_GLOBAL int ef_exec_remember(const struct ef_fence_stack *stack, __u64 address)
{
    struct linux_binprm *bprm = EF_POINTER(struct linux_binprm, address);
    struct task_struct *task = ef_current_task();
    struct ef_process *process = ef_process_make(BPF_CORE_READ(task, self_exec_id));
    __u32 pid = ef_current_pid();

    if (!process)
        return 0;
    bpf_get_current_comm(process->comm, sizeof(process->comm));
    ef_exec_forget_script(process, pid);
    if (ef_exec_may_need_path(stack, address) &&
        bpf_map_update_elem(&scripts, &pid, zeroes, BPF_ANY) == 0) {
        ef_path_of_file(bpf_map_lookup_elem(&scripts, &pid), EF_ADDRESS(BPF_CORE_READ(bprm, file)),
                        EF_ADDRESS(task));
        process->script_of = address;
    }
    return 0;
}

enum finding {
    FINDING_REFUSED = 1,
    FINDING_NEEDS_TRACER = 2,
};

EF_GLOBAL int ef_check_judge_early(struct ef_exec_context *context, struct ef_fence_check *check)
{
    /* Under `strip` the second hook removes violations, so only a missing name is refused here. */
    if (!check || !ef_view_enforces(&check->view) ||
        (ef_check_strips(check) && can_write && !check->view.policy_ref.requires))
        return 0;
    ef_check_scan_envp(context, check, EF_SCAN_REPORT);
    if (!check->missing && check->violations == 0)
        return 0;
    if (!check->missing && ef_check_strips(check))
        return can_write ? 0 : FINDING_NEEDS_TRACER;
    ef_check_object(check, EF_ACTION_DENIED);
    return FINDING_REFUSED;
}

/* Lets auditing fences report an exec that is refused, since it never reaches the second hook. */
EF_GLOBAL int ef_check_see_refusal(struct ef_exec_context *context, struct ef_fence_check *check,
                                   __u32 lacks_tracer)
{
    if (!check)
        return 0;
    if (!ef_view_enforces(&check->view) && ef_check_scan_envp(context, check, EF_SCAN_REPORT))
        ef_check_object(check, EF_ACTION_LOGGED);
    if (ef_check_strips(check) && check->violations != 0 && lacks_tracer)
        ef_check_object(check, EF_ACTION_DENIED);
    return 0;
}

/* It fails with EPERM, not EACCES, on which execvp would try the next program on PATH. */
EF_GLOBAL int ef_exec_judge_early(struct ef_exec_context *context)
{
    int findings = 0;

    if (!context)
        return 0;
    EF_EACH_FENCE (&context->exec, i)
        findings |= ef_check_judge_early(context, &context->exec.checks[i]);
    if (findings == 0)
        return 0;

    int result = findings == FINDING_NEEDS_TRACER ? ef_pause_request() : -EPERM;

    if (result != -EPERM)
        return result;
    EF_EACH_FENCE (&context->exec, i)
        ef_check_see_refusal(context, &context->exec.checks[i], findings == FINDING_NEEDS_TRACER);
    return -EPERM;
}

EF_INLINE int judge(struct ef_exec_context *context, struct linux_binprm *bprm, bool is_lsm)
{
    struct task_struct *task = ef_current_task();

    context->exec.program = EF_ADDRESS(BPF_CORE_READ(bprm, file));
    context->environment = (struct ef_environment){
        .size = BPF_CORE_READ(bprm, exec) - BPF_CORE_READ(bprm, p),
        .count = (__u32)BPF_CORE_READ(bprm, envc),
    };
    ef_envp_find(&context->environment);

    if (ef_exec_prepare(context, BPF_CORE_READ(task, self_exec_id), EF_ACTION_DENIED))
        return -EPERM;
    if (context->environment.pointer_size == 0 || ef_exec_is_launcher(&context->exec))
        return 0;
    ef_exec_vet_envp(context);
    if (!ef_file_is_envfence(context->exec.program))
        return ef_exec_judge_early(context);

    /*
     * envfence's own exec is not judged, so LD_PRELOAD could run any code under that exemption.
     * AT_SECURE makes the loader ignore it.
     */
    if (!ef_context_has_loader_name(context))
        return 0;
    if (is_lsm) {
        bpf_bprm_opts_set(bprm, BPF_F_BPRM_SECUREEXEC);
        return 0;
    }

    /* Only an LSM program has that helper. Ask the tracer; with none, judge envfence as usual. */
    int result = ef_exec_is_enforced(&context->exec) ? ef_pause_request() : 0;

    return result == -EPERM ? ef_exec_judge_early(context) : result;
}

EF_INLINE int check_exec(const __u64 *arguments, struct ef_attempt *attempt)
{
    struct linux_binprm *bprm = EF_POINTER(struct linux_binprm, arguments[0]);
    enum ef_stage stage = attempt->stage;
    struct ef_fence_stack stack;

    __builtin_memset(&stack, 0, sizeof(stack));
    if (ef_stack_find(&stack) == 0 || ef_exec_is_interpreted(bprm))
        return 0;
    ef_exec_remember(&stack, ef_address_of(bprm));

    /*
     * If the probe was skipped, the second hook still decides, so judging twice would only cost.
     * But with no tracer, as while the daemon restarts, it would kill an exec that is to wait.
     */
    if (stage == EF_STAGE_AGAIN && ef_pause_is_possible())
        return 0;

    struct ef_exec_context *context = ef_context_claim();

    if (!context)
        return 0;
    ef_context_open(context, &stack);

    int result = judge(context, bprm, stage == EF_STAGE_LSM);

    if (result != -ERESTARTNOINTR)
        ef_pause_end_wait(ef_current_thread());
    ef_exec_report(&context->exec, NULL);
    ef_context_release(context);
    return result;
}

EF_HOOK_WITHOUT_BACKSTOP(check_exec, "bprm_check_security", "security_bprm_check")

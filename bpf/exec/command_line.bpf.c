#include "exec/command_line.h"
#include "abi/grants.h"

/*
 * Copies the command line into `path`, with a NUL in the place of each mark. Returns its size, or 0
 * if it does not fit or cannot be read.
 */
EF_GLOBAL int ef_context_read_command_line(struct ef_exec_context *context, __u64 address)
{
    struct linux_binprm *bprm = EF_POINTER(struct linux_binprm, address);

    if (!context)
        return 0;

    __u8 *text = context->path.text;
    __u64 first = BPF_CORE_READ(bprm, p);
    __u64 skipped = (__u64)bpf_probe_read_user_str(text, EF_PATH_MAX, EF_POINTER(void, first));
    __u64 size = context->environment.start - first - skipped;
    __u64 head =
        1 + (__u64)bpf_probe_read_kernel_str(text + 1, EF_NAME_MAX, BPF_CORE_READ(bprm, filename));

    context->has_path = false;
    text[0] = '\0';
    if (skipped >= EF_PATH_MAX || head > EF_NAME_MAX || size >= EF_PATH_MAX)
        return 0;
    EF_OPAQUE(head);
    EF_OPAQUE(size);
    if (bpf_probe_read_user(text + (head & EF_NAME_MAX), size % EF_PATH_MAX,
                            EF_POINTER(void, first + skipped)) != 0)
        return 0;
    return (int)(head + size);
}

struct reading {
    struct ef_matcher matcher;
    struct ef_exec_context *context;
};

/* An argument that has the mark in it must not pass for two. */
static long feed_step(__u32 index, const struct reading *reading)
{
    struct ef_exec_context *context = reading->context;
    __u64 position = context->scan.position;
    __u64 offset = index;

    EF_OPAQUE(offset);
    if (offset >= sizeof(context->path.text))
        return EF_LOOP_STOP;

    __u8 *byte = &context->path.text[offset];
    __u8 original = *byte;

    if (original == EF_ARGUMENT_MARK)
        return EF_LOOP_STOP;
    if (original == '\0' && index + 1 < context->scan.left)
        *byte = EF_ARGUMENT_MARK;

    bool goes_on =
        ef_tables_step(reading->matcher.tables, reading->matcher.capacity, &position, byte);

    *byte = original;
    context->scan.position = position;
    return goes_on ? EF_LOOP_NEXT : EF_LOOP_STOP;
}

EF_GLOBAL int ef_check_match_command_line(struct ef_exec_context *context,
                                          struct ef_fence_check *check, __u32 size)
{
    if (!context || !check)
        return 0;

    struct reading reading = {ef_matcher_of(check->view.policy_ref), context};

    if (!reading.matcher.tables)
        return 0;
    context->scan.left = size;
    context->scan.position = reading.matcher.tables->start[EF_START_PATH];
    bpf_loop(size, feed_step, &reading, 0);

    const union ef_verdict *verdict =
        ef_tables_verdict(reading.matcher.tables, reading.matcher.capacity, context->scan.position);
    __u64 bits = verdict ? verdict->program.under & check->fence_state.held : 0;

    if (!bits || !verdict->program.is_command_line)
        return 0;
    check->entitled |= bits;
    check->fence_state.under |= bits;
    check->fence_state.held &= check->entitled;
    check->fence_state.role = 0;
    return true;
}

EF_GLOBAL int ef_exec_entitle_command_line(struct ef_exec_context *context, __u64 bprm)
{
    if (!context)
        return 0;

    /* Only a run that lies in no other fence has such grants. */
    struct ef_fence_check *check = &context->exec.checks[0];

    if (!check->view.policy_ref.programs || !check->fence_state.role ||
        check->report.caller == EF_CALLER_OUTSIDER)
        return 0;
    return ef_check_match_command_line(context, check,
                                       (__u32)ef_context_read_command_line(context, bprm));
}

EF_GLOBAL int ef_exec_keep_command_line(const struct ef_exec *exec, struct ef_process *process)
{
    if (exec && process && process->fence_states[0].fence == exec->checks[0].view.id)
        process->fence_states[0] = exec->checks[0].fence_state;
    return 0;
}

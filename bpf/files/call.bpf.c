#include "files/call.h"
#include "files/inodes.h"
#include "lib/clean_files.h"
#include "lib/last_writers.h"
#include "lib/path.h"

/* Lets the loader tell that these programs run, and not only those that they are to replace. */
bool saw_fenced_file;

/* Only a run that lies in no other fence has a process that looks at its masked files. */
EF_GLOBAL int ef_files_note_writer(__u64 inode, const struct ef_fence_stack *stack)
{
    if (!stack || (ef_mode_of(inode) & S_IFMT) == S_IFCHR)
        return 0;

    const struct ef_file_id file = ef_file_id_of(inode);
    __u64 run =
        stack->count > 0 && stack->views[0].origin == EF_ORIGIN_RUN ? stack->views[0].id : 0;

    ef_own_files_note_writer(inode, stack);
    ef_clean_files_note_writer(run, inode);
    ef_last_writer_note(&file, run);
    return 0;
}

EF_GLOBAL int ef_file_call_begin(__u32 operation, __u64 written)
{
    struct ef_fence_stack stack;
    bool guards = false;
    bool enforces = false;

    __builtin_memset(&stack, 0, sizeof(stack));
    ef_stack_find(&stack);
    if (written)
        ef_files_note_writer(written, &stack);
    EF_EACH_FENCE (&stack, i) {
        if (stack.views[i].policy_ref.guards & EF_GUARDS_OF_FILES) {
            guards = true;
            enforces |= ef_view_enforces(&stack.views[i]);
        }
    }
    if (!guards)
        return 0;
    if (!saw_fenced_file)
        saw_fenced_file = true;

    int number = ef_scratch_claim(&file_call_pool, &file_call_spares);
    struct ef_file_call *call = ef_file_call_at(number);

    if (!call)
        return enforces ? -EACCES : 0;
    call->stack = stack;
    call->operation = operation;
    call->mount = call->source = call->comes_from_shown = 0;
    return number;
}

EF_GLOBAL int ef_file_call_aim(struct ef_file_call *call, __u64 dentry, __u32 use)
{
    if (!call)
        return 0;
    call->dentry = dentry;
    call->inode = ef_inode_of(dentry);
    call->use = use;
    return 0;
}

/* A password manager may put a FIFO where a `.env` is expected. */
EF_INLINE bool has_contents(__u64 mode)
{
    return (mode & S_IFMT) == S_IFREG || (mode & S_IFMT) == S_IFIFO;
}

/* Takes the verdict of the paths, and adds that of the bare name. */
EF_GLOBAL int ef_file_call_take_guard(struct ef_file_call *call, __u32 ignores_case)
{
    if (!call)
        return false;

    const struct ef_path_verdict *name = &call->lookup.walk.verdict;
    __u8 flags = call->lookup.verdict.flags;

    call->guard = call->lookup.verdict;
    call->protection = (struct ef_path_verdict){0};
    call->by_name = false;
    if (!(flags & EF_PATH_FLAG_NAMES) ||
        (!has_contents(call->mode) && !has_contents(ef_mode_of(call->inode))))
        return true;
    if (!ef_lookup_by_name(&call->lookup, 0, ignores_case))
        return false;
    call->by_name = ef_path_name_decides(&call->guard, name);
    if (call->by_name)
        call->guard = *name;
    call->guard.flags = flags;
    return true;
}

/* The same for `protect`, whose bare names are those of links too. */
EF_GLOBAL int ef_file_call_take_protection(struct ef_file_call *call, __u32 ignores_case)
{
    if (!call)
        return false;

    const struct ef_path_verdict *name = &call->lookup.walk.verdict;

    call->protection = call->lookup.verdict;
    if ((call->mode & S_IFMT) == S_IFDIR)
        return true;
    if (!ef_lookup_by_name(&call->lookup, EF_ASK_PROTECTION, ignores_case))
        return false;
    if (ef_path_name_protects(&call->protection, name))
        call->protection = *name;
    return true;
}

/* Only an open's hook is told the mount. For the others, any that leads to the file will do. */
EF_INLINE void write_path(struct ef_file_call *call)
{
    struct task_struct *task = ef_current_task();
    struct ef_lookup *lookup = &call->lookup;
    __u64 mount = call->mount;

    lookup->dentry = call->dentry;
    if (!mount && (ef_lookup_find_mount(lookup, EF_ADDRESS(ef_host_namespace())) ||
                   ef_lookup_find_mount(lookup, EF_ADDRESS(ef_namespace_of(task)))))
        mount = lookup->mounts.mount + bpf_core_field_offset(struct mount, mnt);
    ef_path_from_top(&call->path, call->dentry,
                     mount ? mount : EF_ADDRESS(BPF_CORE_READ(task, fs, root.mnt)));
}

EF_INLINE __u32 rule_behind(const struct ef_file_call *call, int cause)
{
    if (cause == EF_CAUSE_UNJUDGED)
        return EF_NO_RULE;
    if (cause == EF_CAUSE_PROTECTED || cause == EF_CAUSE_FROM_TOOLS ||
        (cause == EF_CAUSE_ABOVE && !(call->guard.flags & EF_PATH_FLAG_ABOVE)))
        return call->protection.rule;
    return call->guard.rule;
}

EF_INLINE bool look_up_paths(struct ef_file_call *call, __u32 question, __u32 ignores_case)
{
    return ef_lookup_by_paths(&call->lookup, call->dentry, question) &&
           (!ignores_case ||
            ef_lookup_by_paths(&call->lookup, call->dentry, question | EF_ASK_FOLDED));
}

EF_GLOBAL int ef_view_judge_file(const struct ef_fence_view *view, struct ef_attempt *attempt,
                                 struct ef_file_call *call, __u32 fence_bit)
{
    if (!view || !attempt || !call || !(view->policy_ref.guards & EF_GUARD_PATHS))
        return 0;
    attempt->kind = EF_KIND_FILE;
    attempt->detail = EF_FILE_DETAIL(call->operation, EF_CAUSE_UNJUDGED);
    if (view->overflows || !ef_view_may_judge(view))
        return ef_attempt_object(attempt, view) ? EACCES : 0;

    __u32 ignores_case = (__u32)ef_dentry_ignores_case(call->dentry);
    int cause = EF_CAUSE_UNJUDGED;

    call->lookup.walk.policy_ref = view->policy_ref.word;
    if (look_up_paths(call, 0, ignores_case) && ef_file_call_take_guard(call, ignores_case) &&
        (!(call->use & EF_USE_CHANGE) || (look_up_paths(call, EF_ASK_PROTECTION, ignores_case) &&
                                          ef_file_call_take_protection(call, ignores_case))))
        cause = ef_file_call_decide(call, view, fence_bit);
    if (cause <= 0)
        return ef_view_enforces(view) ? -cause : 0;
    attempt->detail = EF_FILE_DETAIL(call->operation, (__u32)cause);
    write_path(call);

    __u64 path = ef_address_of(&call->path.text[call->path.start % EF_PATH_MAX]);

    return ef_attempt_object_at(attempt, view, path, rule_behind(call, cause)) ? EACCES : 0;
}

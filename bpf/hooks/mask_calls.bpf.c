/* Answers the calls of abi/masks.h. The hook for prctl in query.bpf.c passes them on. */
#include "exec/context.h"
#include "hooks/guards.h"
#include "lib/clean_files.h"
#include "lib/last_writers.h"
#include "lib/task.h"

/* Returns 0 for a bad descriptor. */
EF_INLINE __u64 inode_at(__u32 fd)
{
    struct task_struct *task = ef_current_task();
    struct fdtable *table = BPF_CORE_READ(task, files, fdt);
    struct file *file = NULL;

    if (fd < BPF_CORE_READ(table, max_fds))
        bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
    return EF_ADDRESS(BPF_CORE_READ(file, f_inode));
}

/* Returns NULL unless the caller's user has made the fence with `run`. */
EF_INLINE const struct ef_fence *callers_fence(__u64 id)
{
    const struct ef_fence *fence = bpf_map_lookup_elem(&fences, &id);

    if (!fence || fence->origin != EF_ORIGIN_RUN ||
        fence->owner != (__u32)bpf_get_current_uid_gid())
        return NULL;
    return fence;
}

/* The record has the broker's cgroup, which the daemon replaces with the fence's. */
EF_GLOBAL int ef_mask_call_report(__u64 id, __u64 text)
{
    const struct ef_fence *fence = callers_fence(id);

    if (!fence)
        return EF_MASK_REFUSED;

    const struct ef_fence_view view = {
        .id = id, .policy_ref = fence->policy_ref, .owner = fence->owner, .origin = fence->origin};
    const struct ef_attempt attempt = {.kind = EF_KIND_SEND};
    struct ef_exec_context *context = ef_context_claim();

    if (context &&
        bpf_probe_read_user_str(context->path.text, EF_PATH_MAX, EF_POINTER(void, text)) > 0)
        ef_attempt_object_at(&attempt, &view, ef_address_of(context->path.text), EF_NO_RULE);
    ef_context_release(context);
    return EF_MASK_DONE;
}

EF_GLOBAL int ef_mask_call_answer(__u64 operation, __u64 id, __u32 slot, __u32 fd)
{
    const struct ef_fence *fence = callers_fence(id);
    __u64 inode = inode_at(fd);

    if (!fence)
        return EF_MASK_REFUSED;
    if (operation == EF_MASK_ASK_FENCE)
        return EF_MASK_DONE;
    if (operation == EF_MASK_CONFIRM)
        return ef_clean_files_confirm(id, slot);
    if (!inode)
        return EF_MASK_REFUSED;
    if (operation == EF_MASK_ASK_WRITER) {
        const struct ef_file_id file = ef_file_id_of(inode);

        return ef_last_writer_of(&file) == id ? EF_MASK_IS_OPEN : EF_MASK_DONE;
    }
    if (ef_own_files_has(id, inode))
        return EF_MASK_IS_OPEN;
    return ef_clean_files_begin(id, fence->owner, slot, inode);
}

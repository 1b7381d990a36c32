/* Answers the calls of abi/masks.h. The hook for prctl in query.bpf.c passes them on. */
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

EF_GLOBAL int ef_mask_call_answer(__u64 operation, __u64 id, __u32 slot, __u32 fd)
{
    __u64 key = id;
    const struct ef_fence *fence = bpf_map_lookup_elem(&fences, &key);
    __u64 inode = inode_at(fd);

    if (!fence || fence->origin != EF_ORIGIN_RUN ||
        fence->owner != (__u32)bpf_get_current_uid_gid())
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

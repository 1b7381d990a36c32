#include "exec/exempt.h"
#include "lib/container.h"
#include "lib/path.h"
#include "lib/task.h"

EF_INLINE struct ef_inode describe(struct inode *inode)
{
    return (struct ef_inode){
        .number = BPF_CORE_READ(inode, i_ino),
        .size = (__u64)BPF_CORE_READ(inode, i_size),
        .device = BPF_CORE_READ(inode, i_sb, s_dev),
        .generation = BPF_CORE_READ(inode, i_generation),
        .owner = BPF_CORE_READ(inode, i_uid.val),
    };
}

EF_INLINE bool are_equal(const struct ef_inode *a, const struct ef_inode *b)
{
    return a->number == b->number && a->size == b->size && a->device == b->device &&
           a->generation == b->generation && a->owner == b->owner;
}

EF_GLOBAL int ef_file_is_envfence(__u64 file)
{
    const struct ef_state *host = ef_map_only_value(&state);
    struct inode *inode = BPF_CORE_READ(EF_POINTER(struct file, file), f_inode);
    __u64 number = BPF_CORE_READ(inode, i_ino);

    if (!host || (number != host->executables[0].number && number != host->executables[1].number))
        return false;

    struct ef_inode found = describe(inode);

    return found.size != 0 &&
           (are_equal(&found, &host->executables[0]) || are_equal(&found, &host->executables[1]));
}

EF_GLOBAL int ef_identify_envfence(void)
{
    struct task_struct *task = ef_current_task();
    struct ef_inode inode = describe(BPF_CORE_READ(task, mm, exe_file, f_inode));
    struct ef_state *host = ef_map_only_value(&state);

    if (!host)
        return -ENOENT;
    if (!are_equal(&inode, &host->executables[0])) {
        host->executables[1] = host->executables[0];
        host->executables[0] = inode;
    }
    return 0;
}

/*
 * systemd-executor and runc execute themselves inside a new cgroup before they execute its real
 * first program, which has to be the one that is judged as coming from outside. They are recognised
 * by file name, since an upgrade changes their inode.
 */
EF_GLOBAL int ef_exec_is_launcher(const struct ef_exec *exec)
{
    char name[sizeof("memfd:runc_cloned:/proc/self/exe") + 1];

    if (!exec)
        return false;
    EF_EACH_FENCE (exec, i) {
        const struct ef_fence_view *view = &exec->checks[i].view;

        if (view->owner != 0 || exec->checks[i].report.caller != EF_CALLER_OUTSIDER)
            return false;
        /*
         * In a container, require the runtime's own task: root there can give any file such a name,
         * and have a health check run it.
         */
        if (view->origin == EF_ORIGIN_CONTAINER && !ef_container_sees_runtime(view))
            return false;
    }

    struct file *file = EF_POINTER(struct file, exec->program);
    struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);

    if (BPF_CORE_READ(file, f_inode, i_uid.val) != 0 || EF_DENTRY_NAME(name, dentry) < 0)
        return false;
    return EF_NAME_IS(name, "systemd-executor") || EF_NAME_IS(name, "runc") ||
           EF_NAME_IS(name, "memfd:runc_cloned:/proc/self/exe");
}

#include "exec/settled.h"
#include "lib/task.h"

struct settled_exec {
    __u64 start_time; /* tells the process from a later one with its id */
    __u64 exec_id;
};

/* By process id. It is not pinned: while two builds are attached, each has its own map. */
struct {
    EF_GROWING_HASH(EF_PROCESSES_MAX / 8, __u32, struct settled_exec);
} settled_execs SEC(".maps");

EF_INLINE struct settled_exec describe_current(void)
{
    struct task_struct *task = ef_current_task();

    return (struct settled_exec){BPF_CORE_READ(task, start_time),
                                 BPF_CORE_READ(task, self_exec_id)};
}

EF_GLOBAL int ef_settled_note(void)
{
    const struct settled_exec exec = describe_current();
    __u32 pid = ef_current_pid();

    bpf_map_update_elem(&settled_execs, &pid, &exec, BPF_ANY);
    return 0;
}

EF_GLOBAL int ef_settled_take(void)
{
    __u32 pid = ef_current_pid();
    const struct settled_exec *noted = bpf_map_lookup_elem(&settled_execs, &pid);

    if (!noted)
        return false;

    const struct settled_exec exec = describe_current();
    bool is_this = noted->start_time == exec.start_time && noted->exec_id == exec.exec_id;

    bpf_map_delete_elem(&settled_execs, &pid);
    return is_this;
}

EF_GLOBAL int ef_settled_remove(__u32 pid, __u64 start_time)
{
    __u32 key = pid;
    const struct settled_exec *noted = bpf_map_lookup_elem(&settled_execs, &key);

    if (noted && noted->start_time == start_time)
        bpf_map_delete_elem(&settled_execs, &key);
    return 0;
}

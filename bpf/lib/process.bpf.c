#include "lib/process.h"
#include "lib/accounts.h"

/*
 * Which user's quota each process record counts against. It is not part of `standings`, because
 * during a migration the programs of version 1 also write those records.
 */
struct {
    EF_GROWING_HASH(EF_PROCESSES_MAX, __u32, struct ef_charge);
    EF_PINNED;
} charges SEC(".maps");

EF_GLOBAL int ef_process_caller(__u64 task, const struct ef_fence_view *view)
{
    return (int)ef_fence_state_caller(
        view ? ef_fence_state_of(EF_POINTER(struct task_struct, task), view) : NULL);
}

EF_GLOBAL int ef_view_sees_command(const struct ef_fence_view *view)
{
    const struct ef_fence_state *fence_state =
        view ? ef_fence_state_of(ef_current_task(), view) : NULL;

    return fence_state && fence_state->role;
}

EF_INLINE void refund(__u32 pid, const struct ef_charge *charge)
{
    __u32 user = charge->user;

    if (bpf_map_delete_elem(&charges, &pid) == 0)
        ef_account_return(user, EF_QUOTA_PROCESSES);
}

EF_INLINE bool charge_for(__u32 pid, const struct ef_charge *charge)
{
    /* An earlier process with this id may not have been freed yet. */
    const struct ef_charge *earlier = bpf_map_lookup_elem(&charges, &pid);

    if (earlier)
        refund(pid, earlier);
    if (charge->user == 0)
        return true;
    if (!ef_account_take(charge->user, EF_QUOTA_PROCESSES, false))
        return false;
    if (bpf_map_update_elem(&charges, &pid, charge, BPF_NOEXIST) == 0)
        return true;
    ef_account_return(charge->user, EF_QUOTA_PROCESSES);
    return false;
}

EF_GLOBAL int ef_process_add(__u64 address, const struct ef_process *model)
{
    struct task_struct *task = EF_POINTER(struct task_struct, address);
    struct ef_state *host = ef_map_only_value(&state);
    struct ef_process *process = NULL;
    __u32 pid = (__u32)BPF_CORE_READ(task, tgid);
    const struct ef_charge charge = {BPF_CORE_READ(task, group_leader, start_time),
                                     (__u32)ef_account_user(address), 0};

    if (charge_for(pid, &charge) && bpf_map_update_elem(&standings, &pid, zeroes, BPF_ANY) == 0)
        process = bpf_map_lookup_elem(&standings, &pid);
    if (!process) {
        if (host)
            __sync_fetch_and_add(&host->untracked, 1);
        return false;
    }
    if (model)
        bpf_probe_read_kernel(process, sizeof(*process), model);
    for (int i = 0; i < EF_NESTING_MAX; i++) {
        process->fence_states[i].kept = 0;
        process->fence_states[i].role &= EF_ROLE_COMMAND;
    }
    process->script_of = 0;
    process->start_time = charge.start_time;
    return true;
}

EF_GLOBAL int ef_process_remove(__u32 pid, __u64 start_time)
{
    const struct ef_process *process = bpf_map_lookup_elem(&standings, &pid);
    const struct ef_charge *charge = bpf_map_lookup_elem(&charges, &pid);

    if (charge && charge->start_time == start_time)
        refund(pid, charge);
    if (!process || process->start_time != start_time)
        return 0;
    if (process->script_of)
        bpf_map_delete_elem(&scripts, &pid);
    bpf_map_delete_elem(&standings, &pid);
    return 0;
}

#include "lib/report.h"
#include "lib/accounts.h"
#include "lib/path.h"
#include "lib/scratch.h"

#define NO_DRAFT (EF_POOL_SIZE + 1) /* there was no memory: the event will count as lost */
#define TEXT_SIZE (EF_NAMES_SIZE + 3 * EF_PATH_MAX)

/* A record while it is being written. */
struct draft {
    __u64 number;
    __u64 target; /* the address of its path, or 0 */
    struct ef_path path;
    struct ef_record record;
    __u8 text[TEXT_SIZE + EF_PATH_MAX]; /* the excess is for the verifier */
};

_Static_assert(__builtin_offsetof(struct draft, text) ==
                   __builtin_offsetof(struct draft, record) + sizeof(struct ef_record),
               "the two are sent as one");

EF_SCRATCH(draft, struct draft);

EF_INLINE struct draft *draft_at(__u64 number)
{
    return ef_scratch_at(&draft_pool, &draft_spares, (__u32)number);
}

EF_GLOBAL int ef_draft_claim(void)
{
    struct draft *draft = draft_at((__u32)ef_scratch_claim(&draft_pool, &draft_spares));

    if (!draft)
        return NO_DRAFT;
    draft->target = 0;
    draft->record = (struct ef_record){.type = EF_RECORD_VIOLATION, .rule = EF_NO_RULE};
    return (int)draft->number;
}

EF_INLINE struct draft *draft_of(struct ef_report *report)
{
    if (report->draft == 0)
        report->draft = (__u32)ef_draft_claim();
    return draft_at(report->draft);
}

/* Returns the length of the name in what was read of an entry, or `size` if it has no `=`. */
EF_GLOBAL int ef_name_length(const struct ef_path *entry, __u32 size)
{
    for (__u64 i = 0; entry && i <= EF_NAME_MAX; i++) {
        __u64 seen = i;

        /* Otherwise clang merges the two limits into one, which the verifier cannot bound. */
        EF_OPAQUE(seen);
        if (seen >= size)
            break;
        if (entry->text[i] == '=')
            return (int)i;
    }
    return (int)size;
}

EF_GLOBAL int ef_report_add_name(struct ef_report *report, __u64 entry, __u32 reason, __u32 rule)
{
    struct draft *draft = report ? draft_of(report) : NULL;

    if (!draft)
        return 0;

    __u64 used = draft->record.names_size;

    EF_OPAQUE(used);
    if (used > EF_NAMES_SIZE - sizeof(struct ef_record_name) - EF_NAME_MAX) {
        draft->record.omitted++;
        return 0;
    }

    /* The name is found anew in this copy: the caller's memory may have changed since. */
    long size = bpf_probe_read_user_str(draft->path.text, EF_NAME_MAX + 2, EF_POINTER(void, entry));
    struct ef_record_name *name = (struct ef_record_name *)&draft->text[used];
    __u64 length = 0;

    *name = (struct ef_record_name){.rule = (__u16)rule, .reason = (__u8)reason};
    if (size > 0 && reason != EF_REASON_MALFORMED) {
        length = (__u32)ef_name_length(&draft->path, (__u32)size);
        if (length == (__u64)size) {
            name->truncated = length > EF_NAME_MAX + 1;
            length = name->truncated ? EF_NAME_MAX : 0;
        }
    }
    EF_OPAQUE(length);
    length &= EF_NAME_MAX;
    name->length = (__u8)length;
    bpf_probe_read_kernel(name + 1, (__u32)length, draft->path.text);
    draft->record.names_size = (__u16)(used + sizeof(*name) + length);

    /* Wipe the copy, since it holds the start of the value. */
    bpf_probe_read_kernel(draft->path.text, (__u32)size & 0x1ff, zeroes);
    return 0;
}

EF_GLOBAL int ef_report_add_target(struct ef_report *report, __u64 path, __u32 rule, __u32 detail)
{
    struct draft *draft = report ? draft_of(report) : NULL;

    if (draft) {
        draft->target = path;
        draft->record.rule = (__u16)rule;
        draft->record.detail = detail;
    }
    return 0;
}

struct descent {
    struct draft *draft;
    struct cgroup *cgroup;
    __u32 fence_level;
};

static long append_cgroup_name(__u32 index, struct descent *descent)
{
    struct ef_record *record = &descent->draft->record;
    struct cgroup *ancestor = ef_cgroup_ancestor(descent->cgroup, index + 1);
    __u64 used = (__u64)record->names_size + record->program_size + record->cgroup_size;

    EF_OPAQUE(used);
    if (!ancestor || used >= TEXT_SIZE || record->cgroup_size >= EF_PATH_MAX - EF_NAME_MAX - 1)
        return EF_LOOP_STOP;

    __u8 *end = &descent->draft->text[used];
    long size =
        bpf_probe_read_kernel_str(end + 1, EF_NAME_MAX + 1, BPF_CORE_READ(ancestor, kn, name));

    if (size <= 0)
        return EF_LOOP_STOP;
    *end = '/';
    record->cgroup_size += (__u16)size;
    if (index < descent->fence_level)
        record->fence_size = record->cgroup_size;
    return EF_LOOP_NEXT;
}

/*
 * Adds the paths to the record now: the process and its cgroup may be gone when the daemon reads
 * it.
 */
EF_INLINE void add_paths(struct draft *draft, __u64 task_address, __u64 program, __u32 fence_level)
{
    struct task_struct *task = EF_POINTER(struct task_struct, task_address);
    struct descent descent = {draft, BPF_CORE_READ(task, cgroups, dfl_cgrp), fence_level};
    __u64 used = draft->record.names_size;

    EF_OPAQUE(used);
    if (used > EF_NAMES_SIZE)
        return;
    ef_path_of_file(&draft->path, program, task_address);

    long size = bpf_probe_read_kernel_str(&draft->text[used], EF_PATH_MAX,
                                          &draft->path.text[draft->path.start % EF_PATH_MAX]);

    draft->record.program_size = size > 0 ? (__u16)(size - 1) : 0;
    bpf_loop(EF_PATH_MAX, append_cgroup_name, &descent, 0);

    used += (__u64)draft->record.program_size + draft->record.cgroup_size;
    EF_OPAQUE(used);
    if (!draft->target || used > TEXT_SIZE)
        return;
    size =
        bpf_probe_read_kernel_str(&draft->text[used], EF_PATH_MAX, EF_POINTER(void, draft->target));
    draft->record.path_size = size > 0 ? (__u16)(size - 1) : 0;
}

/* Returns how much of the ring would be this share's with one more record. */
EF_INLINE __u64 share_with(const struct ef_share *share, __u64 consumed, __u64 size)
{
    __u64 span = share->end > consumed ? share->end - consumed : 0;

    return size + (share->queued < span ? share->queued : span);
}

/*
 * A fence may fill half as much of the ring as is still free, and a user's fences together twice as
 * much, so a flood always leaves room for others. Races blur the sums by a record or so.
 */
EF_GLOBAL int ef_draft_output(struct draft *draft, struct ef_fence *fence)
{
    struct ef_state *host = ef_map_only_value(&state);

    if (!draft || !fence || !host)
        return false;

    const struct ef_record *record = &draft->record;
    /* Root's fences are limited only one by one. */
    struct ef_share *owner =
        fence->owner ? &ef_account_of(host, fence->owner)->share : &fence->share;
    __u64 size = sizeof(*record) + record->names_size + record->program_size + record->cgroup_size +
                 record->path_size;
    __u64 consumed = bpf_ringbuf_query(&ring, BPF_RB_CONS_POS);
    __u64 room = EF_RING_SIZE - bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
    __u64 of_fence = share_with(&fence->share, consumed, size + 2 * BPF_RINGBUF_HDR_SZ);
    __u64 of_owner = share_with(owner, consumed, size + 2 * BPF_RINGBUF_HDR_SZ);

    EF_OPAQUE(size);
    if (size > sizeof(*record) + TEXT_SIZE || of_fence > room / 2 || of_owner > room * 2 ||
        bpf_ringbuf_output(&ring, &draft->record, size, 0) < 0)
        return false;

    __u64 end = bpf_ringbuf_query(&ring, BPF_RB_PROD_POS);

    fence->share = (struct ef_share){of_fence, end};
    *owner = (struct ef_share){of_owner, end};
    return true;
}

EF_GLOBAL int ef_report_discard(struct ef_report *report)
{
    struct draft *draft = report ? draft_at(report->draft) : NULL;

    if (draft)
        ef_scratch_release(&draft_spares, &draft->number);
    if (report)
        report->draft = 0;
    return 0;
}

EF_INLINE void fill_record(struct ef_record *record, const struct ef_report *report,
                           const struct ef_fence_view *view)
{
    struct task_struct *task = EF_POINTER(struct task_struct, report->task);

    record->kind = report->kind;
    record->action = report->action;
    record->caller = report->caller;
    record->image = view->policy_ref.image;
    record->origin = view->origin;
    record->unreadable = report->unreadable;
    record->fence = view->id;
    record->time = bpf_ktime_get_boot_ns();
    record->missing = report->missing;
    record->owner = view->owner;
    record->pid = (__u32)BPF_CORE_READ(task, tgid);
    record->ppid = (__u32)BPF_CORE_READ(task, real_parent, tgid);
    record->uid = BPF_CORE_READ(task, cred, uid.val);
    record->target_pid = report->target_pid;
    __builtin_memcpy(record->comm, report->comm, sizeof(record->comm));
}

EF_GLOBAL int ef_report_send(struct ef_report *report, const struct ef_fence_view *view)
{
    struct ef_state *host = ef_map_only_value(&state);

    if (!report || !view || !host)
        return 0;

    struct draft *draft = draft_of(report);
    __u64 id = view->id;

    if (draft) {
        fill_record(&draft->record, report, view);
        add_paths(draft, report->task, report->program, view->level);
    }

    struct ef_fence *fence = bpf_map_lookup_elem(&fences, &id);

    if (fence) {
        __sync_fetch_and_add(
            &fence->counters.of[report->kind % EF_KINDS_MAX][report->action % EF_ACTION_COUNT], 1);
        if (!ef_draft_output(draft, fence)) {
            __sync_fetch_and_add(&fence->lost, 1);
            __sync_fetch_and_add(&host->drops, 1);
        }
    }
    return ef_report_discard(report);
}

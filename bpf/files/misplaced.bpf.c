#include "files/misplaced.h"
#include "files/inodes.h"
#include "files/path_text.h"
#include "lib/hook.h"
#include "lib/own_files.h"
#include "lib/task.h"

#define NOTES_MAX 4096

/* A longer name is known by its start and its length. */
struct whereabouts {
    struct ef_file_id file;
    __u64 folder; /* its inode's number */
    __u64 length;
    __u64 name[4];
};

struct ef_misplaced {
    struct whereabouts files[2];
};

_Static_assert(sizeof(struct ef_misplaced) == 128, "pinned layout");

/* By thread id. A note whose refusal was never delivered moves to a key that is no thread's. */
struct {
    EF_GROWING_HASH(NOTES_MAX, __u64, struct ef_misplaced);
    EF_PINNED;
} misplaced SEC(".maps");

EF_INLINE void locate(struct whereabouts *whereabouts, __u64 address)
{
    struct dentry *dentry = EF_POINTER(struct dentry, address);

    *whereabouts = (struct whereabouts){
        .file = ef_file_id_of(EF_ADDRESS(BPF_CORE_READ(dentry, d_inode))),
        .folder = BPF_CORE_READ(dentry, d_parent, d_inode, i_ino),
        .length = BPF_CORE_READ(dentry, d_name.len),
    };
    bpf_probe_read_kernel_str(whereabouts->name, sizeof(whereabouts->name),
                              BPF_CORE_READ(dentry, d_name.name));
}

EF_GLOBAL int ef_misplaced_note(__u64 from, __u64 to)
{
    struct ef_state *host = ef_map_only_value(&state);
    __u64 thread = ef_current_thread();
    __u64 lasting = bpf_ktime_get_boot_ns() | 1ULL << 63;
    struct ef_misplaced *note = bpf_map_lookup_elem(&misplaced, &thread);

    if (!host || (note ? bpf_map_update_elem(&misplaced, &lasting, note, BPF_NOEXIST)
                       : bpf_map_update_elem(&misplaced, &thread, zeroes, BPF_NOEXIST)) != 0)
        return 0;
    __sync_fetch_and_add(&host->misplaced, 1);
    note = bpf_map_lookup_elem(&misplaced, &thread);
    if (note) {
        locate(&note->files[0], from);
        locate(&note->files[1], to);
    }
    return 0;
}

EF_GLOBAL int ef_misplaced_deliver(void)
{
    int result = ef_refusal_deliver();
    struct ef_state *host = result ? ef_map_only_value(&state) : NULL;
    __u64 thread = ef_current_thread();

    if (host && bpf_map_delete_elem(&misplaced, &thread) == 0)
        __sync_fetch_and_add(&host->misplaced, -1);
    return result;
}

struct search {
    __u64 dentry;
    __u64 is_misplaced;
    struct whereabouts now;
};

EF_INLINE bool has_moved(const struct whereabouts *before, const struct whereabouts *now)
{
    return before->file.number && ef_file_ids_are_equal(&before->file, &now->file) &&
           ((before->folder ^ now->folder) | (before->length ^ now->length) |
            (before->name[0] ^ now->name[0]) | (before->name[1] ^ now->name[1]) |
            (before->name[2] ^ now->name[2]) | (before->name[3] ^ now->name[3]));
}

static long compare_note(void *map EF_UNUSED, const __u64 *key EF_UNUSED,
                         const struct ef_misplaced *note, struct search *search)
{
    if (!has_moved(&note->files[0], &search->now) && !has_moved(&note->files[1], &search->now))
        return EF_LOOP_NEXT;
    search->is_misplaced = true;
    return EF_LOOP_STOP;
}

static long climb_step(__u32 index EF_UNUSED, struct search *search)
{
    __u64 dentry = search->dentry;

    locate(&search->now, dentry);
    bpf_for_each_map_elem(&misplaced, compare_note, search, 0);
    search->dentry = EF_ADDRESS(BPF_CORE_READ(EF_POINTER(struct dentry, dentry), d_parent));
    return search->dentry == dentry ? EF_LOOP_STOP : EF_LOOP_NEXT;
}

EF_GLOBAL int ef_misplaced_covers(__u64 dentry)
{
    const struct ef_state *host = ef_map_only_value(&state);

    if (!host || host->misplaced == 0)
        return false;

    struct search search = {.dentry = dentry};

    bpf_loop(EF_DEPTH_MAX, climb_step, &search, 0);
    return search.is_misplaced != 0;
}

#include "lib/path.h"

#define FEED_SIZE 64

struct climb {
    struct ef_path *path;
    struct dentry *dentry;
    struct mount *mount;
    struct dentry *root; /* NULL to climb as far as the mounts go */
    struct mount *root_mount;
};

EF_INLINE bool prepend(struct ef_path *path, struct dentry *dentry)
{
    __u64 length = BPF_CORE_READ(dentry, d_name.len);
    __u64 start = path->start - length - 1;

    EF_OPAQUE(length);
    EF_OPAQUE(start);
    if (length > EF_NAME_MAX || start >= EF_PATH_MAX)
        return false;
    path->text[start] = '/';
    path->start = (__u32)start;
    return bpf_probe_read_kernel(&path->text[start + 1], (__u32)length,
                                 BPF_CORE_READ(dentry, d_name.name)) == 0;
}

static long climb_step(__u32 index EF_UNUSED, struct climb *climb)
{
    struct dentry *dentry = climb->dentry;
    struct mount *mount = climb->mount;

    if (dentry == climb->root && mount == climb->root_mount) {
        climb->path->real = true;
        return EF_LOOP_STOP;
    }
    if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
        climb->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
        climb->mount = BPF_CORE_READ(mount, mnt_parent);
        if (climb->mount != mount)
            return EF_LOOP_NEXT;
        climb->path->real = !climb->root;
        return EF_LOOP_STOP;
    }
    /* A dentry that is its own parent, as a memfd's is, lies in no folder. */
    climb->dentry = BPF_CORE_READ(dentry, d_parent);
    if (climb->dentry == dentry && dentry == BPF_CORE_READ(dentry, d_sb, s_root))
        return EF_LOOP_STOP;
    return prepend(climb->path, dentry) && climb->dentry != dentry ? EF_LOOP_NEXT : EF_LOOP_STOP;
}

EF_INLINE void make_empty(struct ef_path *path)
{
    path->start = EF_PATH_MAX - 1;
    path->text[EF_PATH_MAX - 1] = '\0';
    path->real = false;
}

EF_GLOBAL int ef_path_from_top(struct ef_path *path, __u64 dentry, __u64 mount)
{
    struct climb climb = {path, EF_POINTER(struct dentry, dentry),
                          EF_CONTAINER(mount, struct mount, mnt), NULL, NULL};

    if (!path)
        return 0;
    make_empty(path);
    bpf_loop(EF_PATH_MAX, climb_step, &climb, 0);
    return 0;
}

EF_GLOBAL int ef_path_of_file(struct ef_path *path, __u64 file, __u64 task_address)
{
    struct task_struct *task = EF_POINTER(struct task_struct, task_address);
    struct file *opened = EF_POINTER(struct file, file);

    if (!path)
        return 0;
    make_empty(path);

    if (file == EF_FILE_SCRIPT) {
        __u32 pid = (__u32)BPF_CORE_READ(task, tgid);
        const struct ef_path *script = bpf_map_lookup_elem(&scripts, &pid);

        if (script) {
            bpf_probe_read_kernel_str(path->text, EF_PATH_MAX,
                                      &script->text[script->start % EF_PATH_MAX]);
            path->start = 0;
            path->real = script->real;
        }
    } else if (opened) {
        struct climb climb = {
            .path = path,
            .dentry = BPF_CORE_READ(opened, f_path.dentry),
            .mount = EF_CONTAINER(BPF_CORE_READ(opened, f_path.mnt), struct mount, mnt),
            .root = BPF_CORE_READ(task, fs, root.dentry),
            .root_mount = EF_CONTAINER(BPF_CORE_READ(task, fs, root.mnt), struct mount, mnt),
        };

        /* A task that is exiting has no root. */
        if (climb.root)
            bpf_loop(EF_PATH_MAX, climb_step, &climb, 0);
    }
    return 0;
}

struct reading {
    struct ef_matcher matcher;
    const struct ef_path *path;
    /*
     * During a pass its `next_pass` holds the position. The verifier does not track what is stored
     * there, whereas on the stack it would check the loop again for each position.
     */
    struct ef_program_verdict *verdict;
};

static long feed_step(__u32 index, struct reading *reading)
{
    const struct ef_tables *tables = reading->matcher.tables;
    __u64 offset = reading->path->start + (__u64)index * FEED_SIZE;

    EF_OPAQUE(offset);
    if (offset >= EF_PATH_MAX)
        return EF_LOOP_STOP;

    __u64 position = ef_tables_feed(tables, reading->matcher.capacity, reading->verdict->next_pass,
                                    &reading->path->text[offset], FEED_SIZE);

    reading->verdict->next_pass = (__u16)position;
    return position < tables->states ? EF_LOOP_NEXT : EF_LOOP_STOP;
}

static long pass_step(__u32 index EF_UNUSED, struct reading *reading)
{
    bpf_loop(EF_PATH_MAX / FEED_SIZE, feed_step, reading, 0);

    const union ef_verdict *pass = ef_tables_verdict(
        reading->matcher.tables, reading->matcher.capacity, reading->verdict->next_pass);

    return pass && ef_program_add_pass(reading->verdict, &pass->program) ? EF_LOOP_NEXT
                                                                         : EF_LOOP_STOP;
}

EF_GLOBAL int ef_path_match(const struct ef_path *path, __u64 policy_ref,
                            struct ef_program_verdict *verdict)
{
    struct reading reading = {ef_matcher_of((union ef_policy_ref){.word = policy_ref}), path,
                              verdict};

    if (!path || !verdict)
        return false;
    verdict->to = 0;
    verdict->under = 0;
    if (reading.matcher.tables && path->real) {
        verdict->next_pass = reading.matcher.tables->start[EF_START_PATH];
        bpf_loop(EF_PASSES_MAX, pass_step, &reading, 0);
    }
    return reading.matcher.tables != NULL;
}

EF_GLOBAL int ef_path_match_from(const struct ef_path *name, __u64 policy_ref, __u32 is_client,
                                 union ef_verdict *verdict)
{
    struct reading reading = {ef_matcher_of((union ef_policy_ref){.word = policy_ref}), name,
                              &verdict->program};

    if (!name || !verdict || !reading.matcher.tables)
        return false;
    verdict->program.next_pass = is_client ? reading.matcher.tables->start[EF_START_LEND_CLIENT]
                                           : reading.matcher.tables->start[EF_START_FILE];
    bpf_loop(EF_PATH_MAX / FEED_SIZE, feed_step, &reading, 0);

    const union ef_verdict *found = ef_tables_verdict(
        reading.matcher.tables, reading.matcher.capacity, verdict->program.next_pass);

    if (found)
        *verdict = *found;
    return found != NULL;
}

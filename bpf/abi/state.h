/*
 * What the kernel side shares with the daemon and with its own later builds: the limits, and the
 * layout of each pinned map. Changing a layout here takes a new EF_STATE_VERSION, and a row in
 * userspace/loader/migration/versions.c.
 */
#pragma once

#include "tables.h"

#define EF_STATE_VERSION 3
/* Version 3 has the maps of this one. Only its tables are new, which may have sparse states. */
#define EF_STATE_MAPS_SINCE 2

#define EF_NESTING_MAX 4        /* fences around one process */
#define EF_LEVELS 256           /* a tagged cgroup lies less deep than this */
#define EF_FENCES_MAX 8192      /* on the host, not counting the canary's */
#define EF_IMAGES_MAX 4096      /* of each tier */
#define EF_PROCESSES_MAX 131072 /* in all fences together */
#define EF_RING_SIZE (2U << 20)
#define EF_COMM_SIZE 16

/* The quotas that the kernel keeps: for one user, and for all but root together. */
#define EF_PROCESSES_PER_USER 16384
#define EF_PROCESSES_OF_USERS (EF_PROCESSES_MAX / 4 * 3)
#define EF_BOUND_PER_USER 256 /* bound cgroups that the user made */
#define EF_BOUND_OF_USERS (EF_FENCES_MAX / 4)
/* Those two make a mkdir fail. A cgroup that exists already is bound up to this limit. */
#define EF_BOUND_OF_USERS_MAX (EF_FENCES_MAX / 8 * 3)

/* With eight hexadecimal digits, the name of each cgroup that the daemon makes. */
#define EF_CGROUP_MADE_PREFIX "envfence-run-"

/*
 * Tables are one map value, so that the matcher needs no lookup per byte. A value's size is fixed
 * when the programs load, hence three sizes. The small one, with its map's overhead, is 256 KiB.
 */
#define EF_TIER_SMALL_SIZE (248U << 10)
#define EF_TIER_MEDIUM_SIZE (2U << 20)
#define EF_TIER_LARGE_SIZE EF_TABLES_SIZE_MAX

enum ef_tier {
    EF_TIER_SMALL,
    EF_TIER_MEDIUM,
    EF_TIER_LARGE,
    EF_TIER_COUNT,
};

/* Records and counters hold these numbers, so a new kind goes last. */
enum ef_kind {
    EF_KIND_EXEC,
    EF_KIND_ENVIRON,
    EF_KIND_MEMORY,
    EF_KIND_CGROUP,
    EF_KIND_SOCKET,
    EF_KIND_SIGNAL,
    EF_KIND_LIMIT,
    EF_KIND_TERMINAL,
    EF_KIND_FILE,
    EF_KIND_ARGUMENTS,
    EF_KIND_CORE,
    EF_KIND_SEND, /* the broker's refusal */
    EF_KIND_COUNT,
};

#define EF_KINDS_MAX 16 /* the counters have room for this many */
_Static_assert(EF_KIND_COUNT <= EF_KINDS_MAX, "more kinds need a new pinned layout");

enum ef_action {
    EF_ACTION_DENIED,
    EF_ACTION_KILLED,
    EF_ACTION_STRIPPED,
    EF_ACTION_LOGGED,
    EF_ACTION_COUNT,
};

enum ef_caller {
    EF_CALLER_OUTSIDER,
    EF_CALLER_INSIDER,
    EF_CALLER_HOLDER,
    EF_CALLER_COUNT,
};

enum ef_origin {
    EF_ORIGIN_TAG,
    EF_ORIGIN_RUN,
    EF_ORIGIN_BINDING,
    EF_ORIGIN_CANARY,
    EF_ORIGIN_CONTAINER,
    EF_ORIGIN_COUNT,
};

/* The guards of exec, environ, memory, cores and cgroup hold in every fence, and have no bit. */
enum ef_optional_guard {
    EF_GUARD_SEAL = 1 << 0,
    EF_GUARD_PATHS = 1 << 1,   /* some path is hidden, granted, lent or protected */
    EF_GUARD_LOANS = 1 << 2,   /* the policy has `lend` rules */
    EF_GUARD_COMMAND = 1 << 3, /* some path is protected or masked `from tools` */
    /* A fence with one of these needs the programs that judge files. A seal guards `cmdline`. */
    EF_GUARDS_OF_FILES = EF_GUARD_PATHS | EF_GUARD_SEAL,
};

/* All that a policy swap changes, in one word, so that a single store swaps it. */
union ef_policy_ref {
    struct {
        __u32 epoch;       /* a new one makes every process an outsider */
        __u16 image;       /* the key of the tables; never 0 */
        __u8 mode;         /* enum ef_mode */
        __u8 tier : 2;     /* enum ef_tier */
        __u8 requires : 1; /* the image has `require` rules */
        __u8 programs : 1; /* the image has `grant ... to` or `under` rules */
        __u8 guards : 4;   /* enum ef_optional_guard */
    };
    __u64 word;
};

/* How much of the ring buffer one fence, or one user, has filled. */
struct ef_share {
    __u64 queued;
    __u64 end; /* the ring's position after the last record that counts here */
};

struct ef_counters {
    __u64 of[EF_KINDS_MAX][EF_ACTION_COUNT];
};

/*
 * Keyed by cgroup id. An element is never replaced, only changed in place: a lookup that races
 * with a replacement can miss both the old and the new one, which would be a moment with no fence.
 */
struct ef_fence {
    union ef_policy_ref policy_ref;
    __u32 owner;
    __u32 starter; /* the process whose next exec is `run`'s command or the entry point, or 0 */
    __u16 level;   /* the cgroup's depth; the root is at 0 */
    __u8 origin;   /* enum ef_origin */
    __u8 carried;  /* a migration has added the counts that the fence had before it */
    __u32 maker;   /* of a bound cgroup, the user whose quota it counts against; else 0 */
    /*
     * Counts the processes that should have got a process record, and did not. Unless it
     * is 0, a process without a record may be an insider that has lost its grants, and so gets
     * none. The daemon resets it once every process in the fence has a record.
     */
    __u64 untracked;
    __u64 lost; /* events dropped, and not yet reported as such */
    struct ef_share share;
    struct ef_counters counters;
};

/* Who may change what is protected `from tools`: see ef_fence_state_pass_role in grants.h. */
enum ef_role_flag {
    EF_ROLE_COMMAND = 1 << 0,
    EF_ROLE_KEPT = 1 << 1, /* that lasts through this process's own execs */
};

/* An insider's state in one fence. The masks are of grant bits: see grants.h. */
struct ef_fence_state {
    __u64 fence; /* 0 if this slot is empty */
    __u32 epoch;
    __u16 level;
    __u16 role; /* enum ef_role_flag */
    __u64 held;
    __u64 under; /* of those held, the ones that all descendants may have */
    __u64 kept;  /* of those held, the ones that survive this process's own execs */
};

/*
 * Keyed by process id. Task storage would need no clean-up, but with full preemption it fails at
 * random on 6.1 and for tracing programs, and each such failure would break somebody's build.
 */
struct ef_process {
    __u64 start_time; /* tells the process from a later one with its id */
    __u64 exec_id;    /* the task's self_exec_id that the fence states are valid for */
    struct ef_fence_state fence_states[EF_NESTING_MAX];
    /* Left by the first exec hook for the second, which can no longer see them. */
    __u64 script_of; /* the linux_binprm whose script is in the `scripts` map, or 0 */
    char comm[EF_COMM_SIZE];
};

/* A fence's latest setuid program that did not gain its rights. That is no violation. */
struct ef_setuid_exec {
    __u64 time; /* CLOCK_BOOTTIME, in nanoseconds */
    char name[EF_COMM_SIZE];
};

/* What one user has taken of the kernel's room. Keyed by uid; root has none. */
struct ef_account {
    __s64 processes;
    __s64 bound;
    struct ef_share share;
};

/* Keyed by process id: the account that pays for the process's record. */
struct ef_charge {
    __u64 start_time;
    __u32 user;
    __u32 unused;
};

/* Owner and size are part of it, since inode numbers are reused and some have no generation. */
struct ef_inode {
    __u64 number;
    __u64 size;
    __u32 device;
    __u32 generation;
    __u32 owner;
    __u32 unused;
};

enum ef_migration_stage {
    EF_MIGRATION_COPYING,   /* the earlier version's programs are in charge */
    EF_MIGRATION_COMMITTED, /* this version's are */
    EF_MIGRATION_COUNTED,   /* and the host's earlier counts have been added */
};

/* The one value of the `state` map, which the daemon maps into its memory. */
struct ef_state {
    __u32 version; /* stays first in every version */
    __u32 deepest; /* the deepest level in `tagged` */
    /* Levels where a tag may be. Never cleared, as the kernel tags bound cgroups by itself. */
    __u8 tagged[EF_LEVELS];
    /* Tables that lead a new cgroup's path to a verdict with a `policy_ref`. */
    union ef_policy_ref bindings;
    struct ef_inode executables[2]; /* envfence itself: this build and the one before */
    /* The daemon that finishes paused execs (see pause.h): its task_struct, or 0, and its start. */
    __u64 tracer;
    __u64 tracer_start_time;
    __s64 fences;
    __u64 drops;                 /* counts every dropped record, so the daemon knows to look */
    __u64 lost;                  /* the `lost` of fences that went without a record */
    __u64 unbound;               /* bound cgroups that could not be tagged */
    __u64 untracked;             /* processes that got no process record */
    struct ef_account all_users; /* the sum of the accounts */
    struct ef_account others;    /* shared by the users for whom the `accounts` map has no room */
    /* The daemon's own. */
    __u64 lost_reported;
    __u64 skipped; /* by programs since replaced */
    __u32 last_epoch;
    __u32 last_image;
    __u64 migration; /* enum ef_migration_stage, while an earlier version's maps are pinned */
    /* The kernel's again. */
    __s64 misplaced;     /* the entries of the map of that name */
    __u64 tracer_missed; /* when an exec first found no tracer running; 0 while one is */
    __u64 spare[30];
};

_Static_assert(sizeof(union ef_policy_ref) == 8, "one store must swap it");
_Static_assert(sizeof(struct ef_fence) == 568, "pinned layout");
_Static_assert(sizeof(struct ef_process) == 200, "pinned layout");
_Static_assert(sizeof(struct ef_account) == 32, "pinned layout");
_Static_assert(sizeof(struct ef_charge) == 16, "pinned layout");
_Static_assert(sizeof(struct ef_state) == 744, "pinned layout");

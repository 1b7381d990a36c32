/* What the ring buffer carries. Records outlive a daemon, so this is pinned state too. */
#pragma once

#include "state.h"

#define EF_NAME_MAX 255           /* a longer name is cut */
#define EF_PATH_MAX 2048          /* with its NUL; a longer path is cut, and matches no grant */
#define EF_NAMES_SIZE (12U << 10) /* room for the names of one record */

/*
 * The first byte of each record. The ring is shared by all versions of the pinned state, so a type
 * whose layout changes takes a new number. Those below 3 are version 1's.
 */
enum ef_record_type {
    EF_RECORD_VIOLATION = 3,
    EF_RECORD_FENCE_MADE, /* by a binding */
    EF_RECORD_FENCE_GONE,
    EF_RECORD_FENCE_UNTRACKED, /* see `untracked` in struct ef_fence */
};

/* What a task was doing with a file. 0 is for the records of builds that did not say. */
enum ef_operation_on_file {
    EF_FILE_READ = 1,
    EF_FILE_WRITE,
    EF_FILE_CREATE,
    EF_FILE_DELETE,
    EF_FILE_RENAME,
    EF_FILE_LINK,
    EF_FILE_CHMOD,
    EF_FILE_SUBVOLUME, /* making or deleting one of btrfs, or a snapshot */
    EF_FILE_OPERATION_COUNT,
};

/* Why a fence objected to that. */
enum ef_file_cause {
    EF_CAUSE_HIDDEN = 1, /* or granted or lent to others */
    EF_CAUSE_PROTECTED,
    EF_CAUSE_FROM_TOOLS,
    EF_CAUSE_LEND_CLIENT, /* the file is a program that something is lent to */
    EF_CAUSE_ABOVE,       /* it is a folder or a link on the way to a guarded path */
    EF_CAUSE_UNJUDGED,
    EF_CAUSE_MASKED, /* this is the real file, and it may hold a secret */
    EF_CAUSE_COUNT,
};

/* The `detail` of a record of EF_KIND_FILE holds both. */
#define EF_FILE_DETAIL(operation, cause) ((__u8)((operation) << 4 | (cause)))
#define EF_DETAIL_OPERATION(detail) ((detail) >> 4)
#define EF_DETAIL_CAUSE(detail) ((detail)&0xf)

/* Followed by `length` bytes. Unaligned, because padding would hold bytes of a value. */
struct ef_record_name {
    __u16 rule;
    __u8 reason;
    __u8 truncated;
    __u8 length;
} __attribute__((packed));

/* Followed by the names, the program's path, the cgroup's and the target's, with no padding. */
struct ef_record {
    __u8 type;
    __u8 kind;
    __u8 action;
    __u8 caller;
    __u16 image;
    __u8 origin;
    __u8 unreadable;
    __u64 fence;
    __u64 time;    /* CLOCK_BOOTTIME, in nanoseconds */
    __u64 missing; /* required bits */
    __u32 owner;
    __u32 pid;
    __u32 ppid;
    __u32 uid;
    __u32 target_pid;
    __u32 omitted;
    char comm[EF_COMM_SIZE];
    __u16 names_size;
    __u16 program_size;
    __u16 cgroup_size;
    __u16 fence_size; /* the fence's path is this much of the cgroup's */
    /* For the kinds that have them. */
    __u16 path_size; /* of the file or socket that the process tried to reach */
    __u16 rule;      /* the index of the rule that decided, or EF_NO_RULE */
    __u32 detail;    /* the signal, or an EF_FILE_DETAIL */
};

/* Every record that is not a violation. */
struct ef_notice {
    __u8 type;
    __u8 unused[7];
    __u64 id;
    struct ef_fence fence;
};

_Static_assert(EF_NAMES_SIZE / (sizeof(struct ef_record_name) + EF_NAME_MAX + 1) >= 32,
               "32 names of any length fit an event");
_Static_assert(sizeof(struct ef_record) == 88, "pinned layout");
_Static_assert(sizeof(struct ef_notice) == 584, "pinned layout");

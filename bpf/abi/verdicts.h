/*
 * What the tables say of a text, with one type for each sort of text. Running fences keep their
 * tables through an upgrade, so the offsets and the numbers here are fixed. In every type the first
 * two words are masks of grant bits, and `next_pass` comes last.
 */
#pragma once

#include <linux/types.h>

#define EF_NO_BIT 0xff
#define EF_NO_RULE 0xffff

enum ef_reason {
    EF_REASON_NONE, /* the entry passes */
    EF_REASON_MALFORMED,
    EF_REASON_DENIED,
    EF_REASON_VALUE,
    EF_REASON_NOT_GRANTED,
    EF_REASON_NOT_ALLOWED,
    EF_REASON_MISSING,    /* in no table: follows from the `required` bits */
    EF_REASON_UNREADABLE, /* in no table: the kernel could not read the environment */
    EF_REASON_COUNT,
};

/* From a later pass, this reason leaves the verdict of the earlier ones standing. */
#define EF_REASON_AS_BEFORE EF_REASON_MALFORMED

/* Of one NAME=VALUE. */
struct ef_entry_verdict {
    __u64 clients;      /* the bits of the programs that the name is lent to */
    __u64 plain_grants; /* of the empty entry alone: the names that are granted with no program */
    __u16 rule;         /* index of the deny, pin or grant that objects, or EF_NO_RULE */
    __u8 reason;        /* enum ef_reason; EF_REASON_NOT_GRANTED gives way to an entitlement */
    __u8 grant;         /* the name's bit if the reason is EF_REASON_NOT_GRANTED, else EF_NO_BIT */
    __u8 required;      /* the name's bit if it is required, else EF_NO_BIT */
    __u8 empty;         /* 1 if the name is required and its value is empty */
    __u16 next_pass;    /* the position at which the next pass starts, or 0 after the last pass */
};

/* Of a program's path, for grants. */
struct ef_program_verdict {
    __u64 to;      /* the bits of the names that are granted `to` it */
    __u64 under;   /* the same for `under` */
    __u16 no_rule; /* always EF_NO_RULE */
    __u8 unused[3];
    __u8 is_command_line; /* the text is one, and no path: see EF_ARGUMENT_MARK */
    __u16 next_pass;
};

/* Of a program's path, for `lend`. */
struct ef_lend_client_verdict {
    __u64 borrowed; /* its own bits */
    __u64 lent;     /* those of all the policy's lend clients */
    __u16 no_rule;  /* always EF_NO_RULE */
    __u8 unused[3];
    __u8 is_interpreter_path; /* see grants.h */
    __u16 zero;
};

enum ef_path_access {
    EF_PATH_SHOWN = 0,
    EF_PATH_SEALED = 2, /* no rule names it, and the policy seals, which closes an outside socket */
    EF_PATH_GUARDED = 4, /* it is hidden, masked, granted or lent */
    EF_PATH_UNNAMED = 5, /* no rule names it, and the policy does not seal */
};

/* What opens a guarded file, if its only rules are of `mask`. */
enum ef_path_mask {
    EF_NOT_MASKED,
    EF_MASKED,            /* the fence made it, or `run` has found no secret in it */
    EF_MASKED_FROM_TOOLS, /* the same, and the command of `run` opens it anyway */
};

/* Of a file, a folder or a socket: see paths.h. */
struct ef_path_verdict {
    __u64 granted;       /* the bits that open it */
    __u64 granted_paths; /* the bits that open any path of the policy */
    __u16 rule;          /* the one to name in an event, or EF_NO_RULE */
    __u8 access;         /* enum ef_path_access */
    __u8 grant;          /* that rule's bit, or EF_NO_BIT */
    __u8 mask;           /* enum ef_path_mask */
    __u8 flags;          /* enum ef_path_flag */
    __u16 zero;
};

union ef_verdict {
    struct ef_entry_verdict entry;
    struct ef_program_verdict program;
    struct ef_lend_client_verdict client;
    struct ef_path_verdict path;
    /* Of a cgroup, in the bindings' tables. */
    __u64 binding;    /* the number of its binding, from 1, or 0 */
    __u64 policy_ref; /* in the kernel's copy: that binding's policy, or 0 */
};

_Static_assert(sizeof(union ef_verdict) == 24, "the layout is shared with the kernel");

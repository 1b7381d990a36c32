/*
 * What the parts of the compiler share. Each part adds patterns that end in labels, and verdicts.c
 * decides a text by all the labels that it has matched.
 */
#pragma once

#include "automaton/nfa.h"
#include "base/interner.h"
#include "policy/policy.h"
#include "policy/resolve/mounts.h"

enum ef_label_kind {
    EF_LABEL_WELL_FORMED,
    EF_LABEL_FILLER,
    EF_LABEL_PASSES,  /* says that a rule of `rank` passes the entry */
    EF_LABEL_OBJECTS, /* the subject is the rule */
    EF_LABEL_SUSPECT, /* the same, unless the entry is harmless */
    EF_LABEL_HARMLESS,
    EF_LABEL_PINNED,      /* the subject is the rule */
    EF_LABEL_PIN_MATCHES, /* needs no subject, since a name has one pin */
    EF_LABEL_REQUIRED,    /* the subject is the name's bit */
    EF_LABEL_EMPTY,
    EF_LABEL_TO,        /* the subject is the name's bit */
    EF_LABEL_UNDER,     /* the subject is the name's bit */
    EF_LABEL_NEXT_PASS, /* the subject is the index of that pass's start */
    EF_LABEL_SECRET, /* objects unless it is excepted; the subject is the first rule of its line */
    EF_LABEL_EXCEPTED, /* the subject is the same */
    EF_LABEL_PATH,     /* every text of a file or socket has it */
    EF_LABEL_SHOWN,
    EF_LABEL_ABOVE_SHOWN,
    EF_LABEL_UNPROTECTED, /* by a `show` */
    /* The subject of these four is the rule. */
    EF_LABEL_GUARDED,
    EF_LABEL_WRITE_PROTECTED,
    EF_LABEL_FROM_TOOLS,
    EF_LABEL_ABOVE,
    EF_LABEL_LEND_CLIENT, /* every path of that start has it */
    EF_LABEL_INTERPRETER_PATH,
    EF_LABEL_SCREENED, /* every entry of the starts for loaders has it */
    EF_LABEL_LOADS_CODE,
    EF_LABEL_KIND_COUNT,
};

struct ef_label {
    enum ef_label_kind kind;
    uint32_t rank;
    uint32_t subject;
};

/* The nodes where a label's patterns end. `open` is for those that end in a star. */
struct ef_ending {
    uint32_t closed;
    uint32_t open;
};

struct ef_compiler {
    const struct ef_policy *policy;
    const struct ef_mounts *mounts;
    struct ef_nfa nfa;
    /*
     * For each rule, the first of the same line and rank. Such rules give one verdict, so that
     * their ends can share states.
     */
    uint32_t *first_of_line;
    struct ef_interner labels;
    struct ef_ending *endings; /* of each label */
    struct ef_interner tail_keys;
    uint32_t *tails;                                 /* of each key */
    uint32_t roots[EF_RANK_COUNT][EF_KEYWORD_COUNT]; /* by the keyword that root_of gives */
    uint32_t
        secrets[EF_RANK_COUNT]; /* where the values start that passing rules of a rank yield to */
    struct ef_interner starred_programs; /* the patterns with several stars */
    /* What all verdicts of a sort have in common. */
    struct ef_path_verdict any_path;
    uint64_t lent;
};

void ef_compiler_open(struct ef_compiler *compiler, const struct ef_policy *policy,
                      ef_decide *decide);
void ef_compiler_clear(struct ef_compiler *compiler);

/* Returns the node that has this label. An open one takes whatever follows. */
uint32_t ef_compiler_ending(struct ef_compiler *compiler, struct ef_label label, bool open);
/* Adds the last part of a pattern: a value, or a whole path. */
void ef_compiler_add_last_part(struct ef_compiler *compiler, uint32_t from, const char *pattern,
                               struct ef_label label);

/* entries.c: NAME=VALUE, for outsiders and for insiders. */
void ef_compiler_add_entries(struct ef_compiler *compiler);
/* secrets.c: fills in `secrets`, for the entries to link to. */
void ef_compiler_add_secrets(struct ef_compiler *compiler);
/* programs.c: those that something is granted or lent to. */
void ef_compiler_add_programs(struct ef_compiler *compiler);
/* paths.c: files and sockets, and the verdict of a text that matched these labels. */
void ef_compiler_add_paths(struct ef_compiler *compiler);
void ef_compiler_decide_path(const struct ef_compiler *compiler, const uint32_t *labels,
                             size_t count, struct ef_path_verdict *verdict);
/* verdicts.c: the `decide` of struct ef_nfa. */
ef_decide ef_compiler_decide;

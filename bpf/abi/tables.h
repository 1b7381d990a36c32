/*
 * The compiled form of a policy, and the one matcher that runs it, in the kernel and outside.
 *
 * The tables hold a deterministic automaton for each sort of text, with common byte classes:
 *
 *     struct ef_tables | dense states | sparse states | padding to 8 | union ef_verdict[verdicts]
 *
 * A dense state is a row with a cell for each class. Most states lie on the way through one name or
 * path, and differ from some dense state only in the next byte or two. Those are sparse.
 *
 * A position below `states` is a state, and any other is the verdict `position - states`. Text is
 * fed with its closing NUL, which always leads to a verdict. So does any earlier byte that settles
 * the matter, which is why most values are never looked at.
 *
 * A program's path may be matched in several passes. One automaton for many patterns with two stars
 * would need a state for each subset of them, since a path can match any subset. So the compiler
 * gives each such pattern a pass of its own. A pass's verdict says where the next one starts, and
 * the path gets the grant bits of all the verdicts together.
 *
 * An entry may take several passes too: one for the rules about its name, and then one for the
 * `secret` rules. Where the first is settled at the `=`, it leads straight into the second. In a
 * policy that masks, an entry that either refuses gets a last pass, which looks for a stand-in.
 *
 * In a policy that seals and masks, an insider that holds nothing has no real secret to pass on.
 * Its entries have a first pass of their own, which knows no rule that guesses by a name.
 */
#pragma once

#include "verdicts.h"

#define EF_GRANTS_MAX 64   /* granted names and paths, and lend clients: one bit each */
#define EF_REQUIRED_MAX 64 /* required names: one bit each */
#define EF_PASSES_MAX 64   /* over one path; the matcher stops there, whatever the tables say */
#define EF_ENTRY_PASSES_MAX 3
#define EF_POSITIONS_MAX 65535
#define EF_TABLES_SIZE_MAX (8U << 20)

/*
 * Stripping cannot change the number of strings, so it overwrites an entry with this byte, and its
 * last with `=`. That is an ordinary, empty variable, which every program copes with; GNU make 4.3
 * crashes on an entry without `=`. The matcher ignores the filler, and of one byte, this byte
 * alone.
 */
#define EF_FILLER '_'

/*
 * A grant can name a command line in the place of a program, as it does for an MCP server. That
 * text has this byte before the path that was executed, and before each argument after argv[0]. No
 * wildcard in a command line takes it, so each stands for a part of one argument.
 */
#define EF_ARGUMENT_MARK 0x1f

enum ef_mode {
    EF_MODE_ENFORCE,
    EF_MODE_AUDIT,
    EF_MODE_STRIP,
    EF_MODE_COUNT,
};

enum ef_start {
    EF_START_OUTSIDER,    /* an entry, with `local` rules left out */
    EF_START_INSIDER,     /* an entry */
    EF_START_PATH,        /* the real path of a program, or in the bindings' tables, of a cgroup */
    EF_START_FILE,        /* a name of a file or a socket: see paths.h */
    EF_START_LEND_CLIENT, /* the path of a program, for `lend` */
    /* An entry, which is refused if it could have any program load other code. */
    EF_START_LOADER,
    EF_START_INTERPRETER, /* the same, for a script */
    EF_START_VALUE,       /* an entry, for the `secret` rules alone. It is 0 in earlier layouts */
    EF_START_COUNT,
};

struct ef_tables {
    __u16 states;
    __u16 classes;
    __u16 verdicts;
    __u16 start[EF_START_COUNT]; /* by enum ef_start */
    __u16 sparse_states;         /* how many of `states` are. They come last */
    __u64 required;              /* the bits that an exec must supply */
    __u8 class_of[256];
    __u16 cells[];
};

#define EF_SPARSE_CLASSES 2

struct ef_sparse_state {
    __u16 targets[EF_SPARSE_CLASSES];
    __u8 classes[EF_SPARSE_CLASSES];
    __u16 fallback; /* the dense state whose row holds for every other class */
};

#define EF_SPARSE_CELLS (sizeof(struct ef_sparse_state) / sizeof(__u16))

_Static_assert(sizeof(struct ef_tables) == 288, "the layout is shared with the kernel");

/* What the entries of one environment add up to. */
struct ef_tally {
    __u64 carried;  /* grant bits of the entries that passed */
    __u64 supplied; /* required bits that have a value */
    __u64 emptied;  /* required bits that have none: a duplicate cannot make up for that */
};

#define EF_INLINE static inline __attribute__((always_inline, unused))

/*
 * Hides a value's origin from the compiler. Without it, clang checks the bounds of one copy of an
 * index and then uses another, and every kernel's verifier refuses that copy as unchecked.
 */
#define EF_OPAQUE(variable) __asm__("" : "+r"(variable))

/*
 * Repeats a bounds check that has passed, in a form that the compiler cannot split. Where registers
 * are short, clang puts an index on the stack before its check and uses that copy afterwards. Older
 * verifiers, such as that of Linux 6.1, take the copy for unchecked.
 */
#ifdef __bpf__
#define EF_KEEP_BOUND(index, limit)                                                                \
    __asm__("if %0 <= %1 goto +1; %0 = %1" : "+&r"(index) : "r"((__u64)(limit)))
#else
#define EF_KEEP_BOUND(index, limit) ((void)0)
#endif

EF_INLINE __u64 ef_tables_dense_states(const struct ef_tables *tables)
{
    return (__u64)tables->states - tables->sparse_states;
}

/* Returns the index of the first cell of a sparse state. */
EF_INLINE __u64 ef_tables_sparse_cell(const struct ef_tables *tables, __u64 state)
{
    __u64 dense = ef_tables_dense_states(tables);

    return dense * tables->classes + (state - dense) * EF_SPARSE_CELLS;
}

EF_INLINE __u64 ef_tables_verdicts_offset(const struct ef_tables *tables)
{
    return (sizeof(*tables) + ef_tables_sparse_cell(tables, tables->states) * sizeof(__u16) + 7) &
           ~7ULL;
}

EF_INLINE __u64 ef_tables_size(const struct ef_tables *tables)
{
    return ef_tables_verdicts_offset(tables) + (__u64)tables->verdicts * sizeof(union ef_verdict);
}

/*
 * Returns `byte ? set : clear`, with the comparison hidden from the compiler. Plain comparisons in
 * the matcher's step multiply the verifier's work on each loop around it, and so the time to load.
 */
EF_INLINE __u64 ef_choose(__u64 byte, __u64 set, __u64 clear)
{
    __u64 mask = byte - 1;

    EF_OPAQUE(mask);
    return set ^ ((set ^ clear) & (__u64)((__s64)mask >> 63));
}

/*
 * Feeds one byte, unless `*position` is a verdict already: then it returns false. `capacity` is the
 * size of the memory at `tables`, since the verifier accepts no bound but a constant.
 */
EF_INLINE _Bool ef_tables_step(const struct ef_tables *tables, __u64 capacity, __u64 *position,
                               const __u8 *byte)
{
    const __u64 cells_max = (capacity - sizeof(*tables)) / sizeof(__u16);
    __u64 cell;

    if (*position < ef_tables_dense_states(tables)) {
        cell = *position * tables->classes + tables->class_of[*byte];
    } else {
        if (*position >= tables->states)
            return 0;
        cell = ef_tables_sparse_cell(tables, *position);
        EF_OPAQUE(cell);
        if (cell > cells_max - EF_SPARSE_CELLS)
            return 0;
        EF_KEEP_BOUND(cell, cells_max - EF_SPARSE_CELLS);

        const struct ef_sparse_state *sparse = (const void *)&tables->cells[cell];
        __u64 class = tables->class_of[*byte];
        __u64 other = (__u64)sparse->fallback * tables->classes + class;

        other = ef_choose(class ^ sparse->classes[0], other, cell);
        cell = ef_choose(class ^ sparse->classes[1], other, cell + 1);
    }
    EF_OPAQUE(cell);
    if (cell >= cells_max)
        return 0;
    *position = tables->cells[cell];
    return 1;
}

/* Feeds bytes until they run out or a verdict is reached, and returns the new position. */
EF_INLINE __u64 ef_tables_feed(const struct ef_tables *tables, __u64 capacity, __u64 position,
                               const __u8 *bytes, __u64 length)
{
    for (__u64 i = 0; i < length && ef_tables_step(tables, capacity, &position, &bytes[i]); i++)
        ;
    return position;
}

/* Returns NULL while `position` is still a state. */
EF_INLINE const union ef_verdict *ef_tables_verdict(const struct ef_tables *tables, __u64 capacity,
                                                    __u64 position)
{
    if (position < tables->states)
        return 0;

    __u64 offset =
        ef_tables_verdicts_offset(tables) + (position - tables->states) * sizeof(union ef_verdict);

    EF_OPAQUE(offset);
    if (offset > capacity - sizeof(union ef_verdict))
        return 0;
    return (const union ef_verdict *)((const __u8 *)tables + offset);
}

/* Adds the verdict of one pass to those of the earlier ones. Returns whether another follows. */
EF_INLINE _Bool ef_program_add_pass(struct ef_program_verdict *program,
                                    const struct ef_program_verdict *pass)
{
    program->to |= pass->to;
    program->under |= pass->under;
    program->next_pass = pass->next_pass;
    return program->next_pass != 0;
}

/*
 * The same for an entry, whose `next_pass` must be 0 before the first pass. A later pass changes
 * only the reason and its rule.
 */
EF_INLINE _Bool ef_entry_add_pass(struct ef_entry_verdict *entry,
                                  const struct ef_entry_verdict *pass)
{
    if (entry->next_pass == 0) {
        *entry = *pass;
    } else if (pass->reason == EF_REASON_AS_BEFORE) {
        entry->next_pass = 0;
    } else {
        entry->reason = pass->reason;
        entry->rule = pass->rule;
        entry->next_pass = pass->next_pass;
    }
    return entry->next_pass != 0;
}

/* The verdict of the empty text has what is the same for every text of its sort. */
EF_INLINE const union ef_verdict *ef_tables_constants(const struct ef_tables *tables,
                                                      __u64 capacity, enum ef_start start)
{
    const __u8 end = 0;

    return ef_tables_verdict(tables, capacity,
                             ef_tables_feed(tables, capacity, tables->start[start], &end, 1));
}

/*
 * Returns where the entries of an insider that holds nothing start. The header has no room for that
 * start, so it is the `next_pass` of an insider's empty entry.
 */
EF_INLINE __u64 ef_tables_start_of_tools(const struct ef_tables *tables, __u64 capacity)
{
    const union ef_verdict *empty = ef_tables_constants(tables, capacity, EF_START_INSIDER);

    return empty && empty->entry.next_pass ? empty->entry.next_pass
                                           : tables->start[EF_START_INSIDER];
}

EF_INLINE __u64 ef_bit(__u8 index)
{
    return index == EF_NO_BIT ? 0 : 1ULL << (index & 63);
}

/*
 * Returns why an entry is a violation, for an exec with the grant bits `entitled`, and adds it to
 * the tally. Where violations are stripped, they supply no required name.
 */
EF_INLINE enum ef_reason ef_tally_add(struct ef_tally *tally,
                                      const struct ef_entry_verdict *verdict, __u64 entitled,
                                      _Bool strips)
{
    enum ef_reason reason = (enum ef_reason)verdict->reason;
    __u64 opening = entitled & (ef_bit(verdict->grant) | verdict->clients);

    if (reason == EF_REASON_NOT_GRANTED && opening) {
        tally->carried |= opening;
        reason = EF_REASON_NONE;
    }
    if (verdict->required != EF_NO_BIT && (reason == EF_REASON_NONE || !strips)) {
        if (verdict->empty)
            tally->emptied |= ef_bit(verdict->required);
        else
            tally->supplied |= ef_bit(verdict->required);
    }
    return reason;
}

/* Returns the required bits that the environment lacks. */
EF_INLINE __u64 ef_tally_missing(const struct ef_tally *tally, const struct ef_tables *tables)
{
    return tables->required & (~tally->supplied | tally->emptied);
}

/* Walks the strings of an environment, and runs the matcher over each. */
#include "exec/scan.h"

#define FILLER_SIZE 256
#define NO_POSITION (EF_POSITIONS_MAX + 1)
#define READ_AGAIN (-1) /* the entry needs another pass */

static const __u8 filler[FILLER_SIZE] = {[0 ... FILLER_SIZE - 1] = EF_FILLER};

/* Copies the next batch of the caller's envp, widened to 64 bits. */
EF_GLOBAL int ef_scan_fetch_pointers(struct ef_scan *scan, const struct ef_environment *environment)
{
    if (!scan || !environment)
        return false;

    __u64 width = environment->pointer_size;
    __u64 size = scan->left < EF_POINTER_BATCH ? scan->left * width : EF_POINTER_BATCH * width;
    __u64 address = environment->start + (environment->count - scan->left) * width;

    EF_OPAQUE(size);
    if (size > EF_POINTER_BATCH * sizeof(__u64) ||
        bpf_probe_read_user(scan->pointers, (__u32)size, EF_POINTER(void, address)) != 0)
        return false;
    for (int i = EF_POINTER_BATCH - 1; width == sizeof(__u32) && i >= 0; i--)
        scan->pointers[i] = ((const volatile __u32 *)scan->pointers)[i];
    scan->slot = 0;
    return true;
}

/* Moves the cursor to the entry that envp names next. */
EF_INLINE bool follow_pointer(struct ef_exec_context *context)
{
    struct ef_scan *scan = &context->scan;

    if (scan->slot >= EF_POINTER_BATCH && !ef_scan_fetch_pointers(scan, &context->environment))
        return false;
    scan->cursor = scan->pointers[scan->slot++ % EF_POINTER_BATCH];
    return true;
}

/* Brings the bytes at the cursor into the buffer. Returns false if they cannot be read. */
EF_INLINE bool read_cursor(struct ef_exec_context *context, bool in_block)
{
    const struct ef_scan *scan = &context->scan;

    if (ef_buffer_has(&context->buffer, scan->cursor))
        return true;
    if (in_block)
        return ef_buffer_fill_from_block(&context->buffer, scan->cursor, context->environment.end);
    return ef_buffer_fill_from_string(&context->buffer, scan->cursor,
                                      scan->pointers[scan->slot % EF_POINTER_BATCH]);
}

EF_INLINE const __u8 *at_cursor(const struct ef_exec_context *context)
{
    return ef_buffer_at(&context->buffer, context->scan.cursor);
}

/* Moves the cursor towards the start of a block's next string, and tells whether it got there. */
EF_INLINE bool pass_to_end(struct ef_scan *scan, const __u8 *bytes)
{
    bool ends = false;

    scan->cursor += ef_bytes_pass(bytes, &ends);
    return ends;
}

/*
 * Writes to an entry. The first that fails is noted in `damaged`, because part of its value may be
 * left even if it now looks stripped.
 */
EF_INLINE bool write_to_entry(struct ef_scan *scan, __u64 address, const void *bytes, __u32 size)
{
    if (scan->damaged == 0 &&
        (!can_write || bpf_probe_write_user(EF_POINTER(void, address), bytes, size) != 0))
        scan->damaged = scan->index + 1;
    return scan->damaged == 0;
}

static long overwrite_step(__u32 index, struct ef_scan **loop)
{
    struct ef_scan *scan = *loop;
    __u64 address = scan->entry + (__u64)index * FILLER_SIZE;
    __u64 last = scan->cursor - 2 - address; /* the byte before the NUL, from here */

    EF_OPAQUE(last);
    last = last < FILLER_SIZE - 1 ? last : FILLER_SIZE - 1;
    EF_OPAQUE(last);
    return write_to_entry(scan, address, filler, (__u32)last + 1) ? EF_LOOP_NEXT : EF_LOOP_STOP;
}

EF_INLINE void overwrite(struct ef_scan *scan)
{
    __u64 length = scan->cursor - 1 - scan->entry;
    struct ef_scan *loop = scan;

    bpf_loop((__u32)((length + FILLER_SIZE - 1) / FILLER_SIZE), overwrite_step, &loop, 0);
    if (length > 1)
        write_to_entry(scan, scan->cursor - 2, "=", 1);
}

/* Entries beyond the room of `marks` are found again by the next scan. */
EF_INLINE void mark(struct ef_scan *scan, bool is_first)
{
    if (is_first) {
        scan->first_marked = scan->index;
        bpf_probe_read_kernel(scan->marks, sizeof(scan->marks), zeroes);
    }

    __u64 bit = scan->index - scan->first_marked;
    __u64 word = bit / 64;

    EF_OPAQUE(word);
    if (word < EF_PAUSE_MARKS / 64)
        scan->marks[word] |= 1ULL << bit % 64;
}

/* Judges the entry that has just been read. Returns an enum ef_reason, or READ_AGAIN. */
EF_GLOBAL int ef_check_take_verdict(struct ef_scan *scan, struct ef_fence_check *check,
                                    const struct ef_entry_verdict *pass)
{
    if (!scan || !check || !pass)
        return EF_REASON_NONE;

    const struct ef_entry_verdict *verdict = &scan->verdict;

    if (ef_entry_add_pass(&scan->verdict, pass)) {
        scan->plain = NO_POSITION;
        scan->position = verdict->next_pass;
        scan->cursor = scan->entry;
        return READ_AGAIN;
    }
    if (pass->reason == EF_REASON_NONE && pass->required == EF_NO_BIT)
        scan->plain = scan->position;

    return (int)ef_tally_add(&check->tally, verdict, check->entitled,
                             check->view.policy_ref.mode == EF_MODE_STRIP);
}

/* Strips the entry that has just been read, or marks it for the tracer, as the flags ask. */
EF_GLOBAL int ef_scan_strip(struct ef_scan *scan, __u32 is_first)
{
    if (!scan)
        return 0;
    if (scan->flags & EF_SCAN_OVERWRITE)
        overwrite(scan);
    if (scan->flags & EF_SCAN_MARK)
        mark(scan, is_first);
    return 0;
}

/* Inlined, since one more frame above the report's would leave Linux 6.1 no stack to spare. */
EF_INLINE void take_violation(struct ef_scan *scan, struct ef_fence_check *check, __u32 reason)
{
    check->violations++;
    if (scan->flags & EF_SCAN_REPORT)
        ef_report_add_name(&check->report, scan->entry, reason, scan->verdict.rule);
    ef_scan_strip(scan, check->violations == 1);
}

struct pass {
    struct ef_matcher matcher;
    struct ef_exec_context *context;
    struct ef_fence_check *check;
};

/* Takes the entry at the cursor a step further. Most need only one. */
EF_INLINE long scan_step(const struct pass *pass, bool in_block)
{
    const struct ef_tables *tables = pass->matcher.tables;
    struct ef_exec_context *context = pass->context;
    struct ef_scan *scan = &context->scan;

    if (!read_cursor(context, in_block))
        return EF_LOOP_STOP;

    const __u8 *bytes = at_cursor(context);
    __u64 position = scan->position;

    /* This is ef_tables_feed, unrolled. Counting the bytes would be a fifth of the work. */
#pragma unroll
    for (__u64 fed = 0; fed < EF_FEED_SIZE; fed++) {
        if (!ef_tables_step(tables, pass->matcher.capacity, &position, &bytes[fed]))
            break;
    }
    scan->position = position;
    if (position < tables->states) {
        scan->cursor += EF_FEED_SIZE;
        return EF_LOOP_NEXT;
    }
    if (in_block && !pass_to_end(scan, bytes))
        return EF_LOOP_NEXT;
    if (position != scan->plain) {
        const union ef_verdict *verdict =
            ef_tables_verdict(tables, pass->matcher.capacity, position);

        if (!verdict)
            return EF_LOOP_STOP;
        scan->index = context->environment.count - scan->left;

        int reason = ef_check_take_verdict(scan, pass->check, &verdict->entry);

        if (reason == READ_AGAIN)
            return EF_LOOP_NEXT;
        if (reason != EF_REASON_NONE)
            take_violation(scan, pass->check, (__u32)reason);
    }

    if (--scan->left == 0 || (!in_block && !follow_pointer(context)))
        return EF_LOOP_STOP;
    scan->entry = scan->cursor;
    scan->position = scan->start;
    return EF_LOOP_NEXT;
}

static long scan_block_step(__u32 index EF_UNUSED, const struct pass *pass)
{
    return scan_step(pass, true);
}

static long scan_envp_step(__u32 index EF_UNUSED, const struct pass *pass)
{
    return scan_step(pass, false);
}

/* Puts the cursor on the first of `count` strings. Returns enough steps to pass them all. */
EF_GLOBAL int ef_context_rewind(struct ef_exec_context *context, __u32 count)
{
    if (!context)
        return 0;

    struct ef_scan *scan = &context->scan;

    scan->left = count;
    scan->slot = EF_POINTER_BATCH;
    scan->cursor = context->environment.start;
    if (count == 0 || (context->environment.pointer_size != 0 && !follow_pointer(context)))
        return 0;
    scan->entry = scan->cursor;
    /* For each pass, the kernel's largest block needs a quarter of what bpf_loop allows. */
    return (int)(EF_ENTRY_PASSES_MAX *
                 (2 * count + (__u32)(context->environment.size / EF_STEP_MIN)));
}

EF_GLOBAL int ef_check_find_start(const struct ef_fence_check *check, __u32 flags)
{
    if (!check)
        return 0;

    const struct ef_matcher matcher = ef_matcher_of(check->view.policy_ref);

    if (!matcher.tables)
        return 0;
    if (flags & EF_SCAN_LOADERS)
        return check->is_interpreted ? matcher.tables->start[EF_START_INTERPRETER]
                                     : matcher.tables->start[EF_START_LOADER];
    if (check->report.caller == EF_CALLER_OUTSIDER)
        return matcher.tables->start[EF_START_OUTSIDER];
    /* `held` has the grants that are not yet set, which such a process may bring from a file. */
    if (check->report.caller == EF_CALLER_HOLDER || check->fence_state.held ||
        check->view.policy_ref.mode == EF_MODE_ENFORCE)
        return matcher.tables->start[EF_START_INSIDER];
    return (int)ef_tables_start_of_tools(matcher.tables, matcher.capacity);
}

EF_INLINE bool scan_all(struct ef_exec_context *context, struct ef_fence_check *check, __u32 flags,
                        bool in_block)
{
    struct ef_scan *scan = &context->scan;
    struct pass pass = {ef_matcher_of(check->view.policy_ref), context, check};
    const struct ef_tables *tables = pass.matcher.tables;

    check->tally = (struct ef_tally){0};
    check->missing = 0;
    check->violations = 0;
    check->unreadable = true;
    if (!tables)
        return true;

    __u32 steps = (__u32)ef_context_rewind(context, context->environment.count);

    scan->flags = flags;
    scan->plain = NO_POSITION;
    scan->verdict.next_pass = 0;
    scan->start = (__u32)ef_check_find_start(check, flags);
    scan->position = scan->start;
    if (in_block)
        bpf_loop(steps, scan_block_step, &pass, 0);
    else
        bpf_loop(steps, scan_envp_step, &pass, 0);
    /* Entries were overwritten, so empty the buffer: the next scan must read them anew. */
    if ((flags & EF_SCAN_OVERWRITE) && check->violations != 0)
        context->buffer.usable = 0;

    /*
     * A thread that races with exec can add or remove NULs in the block. The new program's strings
     * are split by counting NULs, as here, so a walk that ends elsewhere did not see what it will.
     */
    if (scan->left != 0 || (in_block && scan->cursor != context->environment.end))
        return true;
    check->unreadable = false;
    check->missing = ef_tally_missing(&check->tally, tables);
    return check->violations != 0 || check->missing != 0;
}

/* These are two functions so that the verifier goes through only the one that a program calls. */
EF_GLOBAL int ef_check_scan_block(struct ef_exec_context *context, struct ef_fence_check *check,
                                  __u32 flags)
{
    return !context || !check || scan_all(context, check, flags, true);
}

EF_GLOBAL int ef_check_scan_envp(struct ef_exec_context *context, struct ef_fence_check *check,
                                 __u32 flags)
{
    return !context || !check || scan_all(context, check, flags, false);
}

static long skip_step(__u32 index EF_UNUSED, struct ef_exec_context **loop)
{
    struct ef_scan *scan = &(*loop)->scan;

    if (!read_cursor(*loop, true))
        return EF_LOOP_STOP;
    return pass_to_end(scan, at_cursor(*loop)) && --scan->left == 0 ? EF_LOOP_STOP : EF_LOOP_NEXT;
}

EF_GLOBAL int ef_context_skip_strings(struct ef_exec_context *context, __u32 count)
{
    if (!context)
        return 0;

    struct ef_exec_context *loop = context;

    bpf_loop((__u32)ef_context_rewind(context, count), skip_step, &loop, 0);
    /* On failure `start` is ~0, from which nothing can be read, so every later scan fails. */
    context->environment.start = context->scan.left == 0 ? context->scan.cursor : ~0ULL;
    return 0;
}

static long loader_step(__u32 index EF_UNUSED, struct ef_exec_context **loop)
{
    struct ef_exec_context *context = *loop;
    struct ef_scan *scan = &context->scan;
    bool in_block = context->environment.pointer_size == 0;

    if (!read_cursor(context, in_block))
        return EF_LOOP_STOP;

    const __u8 *bytes = at_cursor(context);

    if (scan->cursor == scan->entry && bytes[0] == 'L' && bytes[1] == 'D' && bytes[2] == '_')
        return EF_LOOP_STOP;
    if (in_block && !pass_to_end(scan, bytes))
        return EF_LOOP_NEXT;
    if (--scan->left == 0 || (!in_block && !follow_pointer(context)))
        return EF_LOOP_STOP;
    scan->entry = scan->cursor;
    return EF_LOOP_NEXT;
}

EF_GLOBAL int ef_context_has_loader_name(struct ef_exec_context *context)
{
    if (!context)
        return true;

    struct ef_exec_context *loop = context;

    bpf_loop((__u32)ef_context_rewind(context, context->environment.count), loader_step, &loop, 0);
    return context->scan.left != 0;
}

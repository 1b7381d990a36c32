/*
 * How a process asks the kernel what its fences would do, with no daemon and no file:
 *
 *     prctl(EF_QUERY, &entry, program, 0, 0)
 *
 * judges one entry as if the caller were executing the file whose real path is `program`. With NULL
 * for both, it asks only whether the caller is in a fence, and with NULL and EF_QUERY_UNDER,
 * whether it holds a grant that its descendants may have, as an MCP server does. The call always
 * fails, and errno is the answer: EINVAL means that no guard is loaded. An answer is advice; the
 * exec is judged regardless.
 */
#pragma once

#define EF_QUERY 0x454e5646 /* "ENVF" */

#define EF_QUERY_UNDER 1

/* Beyond every real errno. */
enum ef_answer {
    EF_ANSWER_UNFENCED = 3000,
    EF_ANSWER_PASSES,
    EF_ANSWER_REFUSED,
    EF_ANSWER_UNREADABLE,
};

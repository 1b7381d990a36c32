/*
 * How `run` tells the kernel that a masked file holds no secret, so that its fence may open it:
 *
 *     prctl(EF_MASK_CALL, fence, operation << 32 | slot, fd, 0)
 *
 * Only the fence's owner may, from outside every fence. As in query.h the call always fails, and
 * errno is the answer.
 *
 * It takes two calls, with the reading of the file between them. The first notes how often the file
 * has been opened for writing, and the second marks it as clean at that count. So a secret that is
 * written at any moment after the first call makes the mark void.
 */
#pragma once

#define EF_MASK_CALL 0x454e564d /* "ENVM" */
#define EF_CLEAN_FILES_MAX 1000 /* the slots of one fence */

enum ef_mask_operation {
    EF_MASK_BEGIN,      /* drops the slot's mark, unless it is this file's and still holds */
    EF_MASK_CONFIRM,    /* takes no descriptor */
    EF_MASK_ASK_WRITER, /* takes no slot, and answers EF_MASK_IS_OPEN if the fence wrote last */
    EF_MASK_ASK_FENCE,  /* takes neither, and is refused once the fence has gone */
    EF_MASK_REPORT,     /* the broker makes an event, with the address of its text for `fd` */
};

/* Beyond every real errno, and those of query.h. */
enum ef_mask_answer {
    EF_MASK_DONE = 3100,
    EF_MASK_IS_OPEN, /* to the fence already, so there is nothing to read or to confirm */
    EF_MASK_IS_BUSY, /* somebody has it open for writing */
    EF_MASK_REFUSED, /* it is not the caller's fence, or there is no room */
};

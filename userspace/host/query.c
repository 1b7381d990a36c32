#include "host/query.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

#include "abi/query.h"

#define TRIES 3

/* No answer means that no guard is loaded, or that the kernel skipped its programs this once. */
static int ask(const char *const *entry, const char *program)
{
    int answer = 0;

    for (int tries = 0; answer < EF_ANSWER_UNFENCED && tries < TRIES; tries++)
        answer = prctl(EF_QUERY, entry, program, 0UL, 0UL) < 0 ? errno : 0;
    return answer;
}

bool ef_query_is_live(void)
{
    int answer = ask(NULL, NULL);

    return answer == EF_ANSWER_UNFENCED || answer == EF_ANSWER_PASSES;
}

bool ef_query_is_fenced(void)
{
    return ask(NULL, NULL) == EF_ANSWER_PASSES;
}

bool ef_query_holds_under(void)
{
    return ask(NULL, (const char *)EF_QUERY_UNDER) == EF_ANSWER_PASSES;
}

/* Reads the text so that its pages are in memory, because the prctl hook cannot fault them in. */
static void touch(const char *text)
{
    volatile size_t length = strlen(text);

    (void)length;
}

bool ef_query_is_refused(const char *entry, const char *program)
{
    int answer = EF_ANSWER_UNREADABLE;

    /* Try again, since a page can be swapped out between touch() and the prctl. */
    for (int tries = 0; answer == EF_ANSWER_UNREADABLE && tries < TRIES; tries++) {
        touch(entry);
        touch(program);
        answer = ask(&entry, program);
    }
    return answer == EF_ANSWER_REFUSED || answer == EF_ANSWER_UNREADABLE;
}

enum ef_mask_answer ef_query_mask(uint64_t fence, enum ef_mask_operation operation, uint32_t slot,
                                  long fd)
{
    for (int tries = 0; tries < TRIES; tries++) {
        if (prctl(EF_MASK_CALL, fence, (uint64_t)operation << 32 | slot, fd, 0UL) < 0 &&
            errno >= EF_MASK_DONE)
            return (enum ef_mask_answer)errno;
    }
    return EF_MASK_REFUSED;
}

/* Under `seal`, guards other processes' rlimits: a changed one can make a process dump its core. */
#include "lib/reach.h"

EF_INLINE int set_limit(const __u64 *arguments, struct ef_attempt *attempt)
{
    attempt->kind = EF_KIND_LIMIT;
    return ef_reach_refuses(attempt, ef_address_of(EF_POINTER(void, arguments[0]))) ? -EPERM : 0;
}

EF_HOOK_UNDER_LOCK(set_limit, "task_setrlimit", "security_task_setrlimit")

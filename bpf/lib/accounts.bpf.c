#include "lib/accounts.h"

/* A user can have thousands of uids in a user namespace. They all count as that user. */
EF_GLOBAL int ef_account_user(__u64 task)
{
    const struct cred *cred = BPF_CORE_READ(EF_POINTER(struct task_struct, task), cred);
    struct user_namespace *space = BPF_CORE_READ(cred, user_ns);
    __u32 user = BPF_CORE_READ(cred, uid.val);

    for (int i = 0; i < NAMESPACE_DEPTH_MAX && BPF_CORE_READ(space, level) > 0; i++) {
        __u32 owner = BPF_CORE_READ(space, owner.val);

        if (owner != 0)
            user = owner;
        space = BPF_CORE_READ(space, parent);
    }
    return (int)user;
}

EF_INLINE __s64 add(struct ef_account *account, __u32 quota, __s64 change)
{
    if (quota == EF_QUOTA_BOUND)
        return __sync_fetch_and_add(&account->bound, change) + change;
    return __sync_fetch_and_add(&account->processes, change) + change;
}

EF_GLOBAL int ef_account_return(__u32 user, __u32 quota)
{
    struct ef_state *host = ef_map_only_value(&state);

    if (host && user != 0) {
        add(ef_account_of(host, user), quota, -1);
        add(&host->all_users, quota, -1);
    }
    return 0;
}

EF_GLOBAL int ef_account_take(__u32 user, __u32 quota, __u32 must)
{
    struct ef_state *host = ef_map_only_value(&state);

    if (!host || user == 0)
        return true;

    __s64 own = add(ef_account_of(host, user), quota, 1);
    __s64 all = add(&host->all_users, quota, 1);
    bool fits = quota == EF_QUOTA_BOUND
                    ? all <= EF_BOUND_OF_USERS_MAX
                    : own <= EF_PROCESSES_PER_USER && all <= EF_PROCESSES_OF_USERS;

    if (fits || must)
        return true;
    ef_account_return(user, quota);
    return false;
}

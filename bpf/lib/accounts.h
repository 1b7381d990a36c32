/* Each user's quota of the room that all fences share in the kernel. Root has no quota. */
#pragma once

#include "lib/maps.h"

enum ef_quota {
    EF_QUOTA_PROCESSES,
    EF_QUOTA_BOUND,
};

/* Returns the uid whose quota a task counts against. */
int ef_account_user(__u64 task);

/* Takes one of a quota, and returns false if it is used up. With `must`, it takes one even then. */
int ef_account_take(__u32 user, __u32 quota, __u32 must);
int ef_account_return(__u32 user, __u32 quota);

/* An account is never deleted, so a user who has had to share `others` always will. */
EF_INLINE struct ef_account *ef_account_of(struct ef_state *host, __u32 user)
{
    struct ef_account *account = bpf_map_lookup_elem(&accounts, &user);

    if (!account) {
        bpf_map_update_elem(&accounts, &user, zeroes, BPF_NOEXIST);
        account = bpf_map_lookup_elem(&accounts, &user);
    }
    return account ? account : &host->others;
}

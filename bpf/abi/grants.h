/*
 * Which granted names an exec may carry. Each name that a policy grants is one bit, and an exec is
 * entitled to
 *
 *     held & (under | kept | to)
 *
 * that is, only to what its caller holds, and only if one of three things says so. For example:
 *
 *     grant KEY                    # bit 0
 *     grant TOKEN under /bin/mcp   # bit 1
 *     grant TOKEN to /bin/gh
 *
 * `run` starts the agent with both bits held and kept. The agent forks: the child holds both, and
 * keeps none. If that child executes /bin/gh, `to` has bit 1, so TOKEN passes and KEY does not. If
 * it executes /bin/mcp, bit 1 goes into `under`, and passes to every descendant. If it executes a
 * shell it is entitled to nothing, and since a process holds only what its exec really carried, a
 * /bin/gh that this shell starts gets nothing either.
 */
#pragma once

#include "state.h"

#define EF_EVERY_GRANT (~0ULL)

/* Returns a process's state in this epoch of a fence, or NULL for an outsider. */
EF_INLINE const struct ef_fence_state *ef_fence_state_find(const struct ef_process *process,
                                                           __u64 fence, __u32 epoch)
{
    for (int i = 0; process && i < EF_NESTING_MAX; i++) {
        if (process->fence_states[i].fence == fence && process->fence_states[i].epoch == epoch)
            return &process->fence_states[i];
    }
    return 0;
}

EF_INLINE enum ef_caller ef_fence_state_caller(const struct ef_fence_state *fence_state)
{
    if (!fence_state)
        return EF_CALLER_OUTSIDER;
    return fence_state->held ? EF_CALLER_HOLDER : EF_CALLER_INSIDER;
}

/*
 * Applies what the tables say of the program, and returns the bits that the exec is entitled to. A
 * script keeps its grants, since its `#!` line may lead through `env` to a second exec.
 */
EF_INLINE __u64 ef_fence_state_entitle(struct ef_fence_state *fence_state,
                                       const struct ef_program_verdict *program, _Bool is_script)
{
    fence_state->under |= program->under;
    if (is_script)
        fence_state->kept |= program->to;
    return fence_state->held & (fence_state->under | fence_state->kept | program->to);
}

/*
 * Each program that something is lent to, a lend client, is one bit too. An exec of it gets that
 * bit, whatever its caller holds, and no other exec does, with one exception: a script keeps the
 * bit for its interpreter, which `env` starts by a second exec. That has to be an approved
 * interpreter path, one which the policy's loader vouches for, since `env` looks on a PATH that the
 * caller chose.
 *
 * Takes the lend clients' bits out of a fence state, and returns those that the exec may borrow.
 */
EF_INLINE __u64 ef_fence_state_borrow(struct ef_fence_state *fence_state,
                                      const struct ef_lend_client_verdict *client,
                                      _Bool is_outsider)
{
    __u64 kept = client->is_interpreter_path && !is_outsider ? fence_state->kept & client->lent : 0;

    fence_state->held &= ~client->lent;
    fence_state->kept &= ~client->lent;
    return client->borrowed | kept;
}

/*
 * A name that `run` did not have is granted but unset: its command may still bring it, as from a
 * file, and so may the programs that are listed for it. Until then it makes nobody a holder. A
 * record has such a bit in `under` and not in `held`.
 *
 * Lets a fence state's unset grants count as held for one exec, and returns them.
 */
EF_INLINE __u64 ef_fence_state_expect(struct ef_fence_state *fence_state)
{
    __u64 unset = fence_state->under & ~fence_state->held;

    fence_state->held |= unset;
    fence_state->under &= ~unset;
    return unset;
}

/*
 * After an exec, a process holds only the grants whose names that exec carried. `unset` are the
 * grants that were not yet set, and that it was entitled to.
 */
EF_INLINE void ef_fence_state_narrow(struct ef_fence_state *fence_state, __u64 carried, __u64 unset)
{
    unset &= ~carried;
    fence_state->held = carried;
    fence_state->kept =
        (fence_state->kept & carried) | ((fence_state->kept | fence_state->under) & unset);
    fence_state->under = (fence_state->under & carried) | unset;
}

/*
 * The command of `run` may change what is protected `from tools`, and so may its forks until they
 * execute something. The role also passes to a program that a path is granted `to`, which is how a
 * policy names the real agent behind a launcher. `paths` are those that the exec is entitled to.
 */
EF_INLINE void ef_fence_state_pass_role(struct ef_fence_state *fence_state, __u64 paths)
{
    if (!(fence_state->role & EF_ROLE_KEPT) && !(paths & ~fence_state->under))
        fence_state->role = 0;
}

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

/* Returns a process's membership in this epoch of a fence, or NULL for an outsider. */
EF_INLINE const struct ef_membership *ef_membership_find(const struct ef_standing *standing,
                                                         __u64 fence, __u32 epoch)
{
    for (int i = 0; standing && i < EF_NESTING_MAX; i++) {
        if (standing->memberships[i].fence == fence && standing->memberships[i].epoch == epoch)
            return &standing->memberships[i];
    }
    return 0;
}

EF_INLINE enum ef_caller ef_membership_caller(const struct ef_membership *membership)
{
    if (!membership)
        return EF_CALLER_OUTSIDER;
    return membership->held ? EF_CALLER_HOLDER : EF_CALLER_INSIDER;
}

/*
 * Applies what the tables say of the program, and returns the bits that the exec is entitled to. A
 * script keeps its grants, since its `#!` line may lead through `env` to a second exec.
 */
EF_INLINE __u64 ef_membership_entitle(struct ef_membership *membership,
                                      const struct ef_program_verdict *program, _Bool is_script)
{
    membership->under |= program->under;
    if (is_script)
        membership->kept |= program->to;
    return membership->held & (membership->under | membership->kept | program->to);
}

/*
 * Each program that something is lent to, a borrower, is one bit too. An exec of it gets that bit,
 * whatever its caller holds, and no other exec does, with one exception: a script keeps the bit for
 * its interpreter, which `env` starts by a second exec. That has to be a step, a path which the
 * policy's loader vouches for, since `env` looks on a PATH that the caller chose.
 *
 * Takes the borrowers' bits out of a membership, and returns those that the exec may borrow.
 */
EF_INLINE __u64 ef_membership_borrow(struct ef_membership *membership,
                                     const struct ef_borrower_verdict *borrower, _Bool is_outsider)
{
    __u64 kept = borrower->is_step && !is_outsider ? membership->kept & borrower->lent : 0;

    membership->held &= ~borrower->lent;
    membership->kept &= ~borrower->lent;
    return borrower->borrowed | kept;
}

/*
 * A name that `run` did not have is awaited: its command may still bring it, as from a file, and so
 * may the programs that are listed for it. Until then it makes nobody a holder. A record has such a
 * bit in `under` and not in `held`.
 *
 * Lets a membership's awaited bits count as held for one exec, and returns them.
 */
EF_INLINE __u64 ef_membership_expect(struct ef_membership *membership)
{
    __u64 awaited = membership->under & ~membership->held;

    membership->held |= awaited;
    membership->under &= ~awaited;
    return awaited;
}

/*
 * After an exec, a process holds only the grants whose names that exec carried. `awaited` are those
 * that were awaited, and that it was entitled to.
 */
EF_INLINE void ef_membership_narrow(struct ef_membership *membership, __u64 carried, __u64 awaited)
{
    awaited &= ~carried;
    membership->held = carried;
    membership->kept =
        (membership->kept & carried) | ((membership->kept | membership->under) & awaited);
    membership->under = (membership->under & carried) | awaited;
}

/*
 * The command of `run` may change what is protected `from tools`, and so may its forks until they
 * execute something. The role also passes to a program that a path is granted `to`, which is how a
 * policy names the real agent behind a launcher. `paths` are those that the exec is entitled to.
 */
EF_INLINE void ef_membership_pass_role(struct ef_membership *membership, __u64 paths)
{
    if (!(membership->role & EF_ROLE_KEPT) && !(paths & ~membership->under))
        membership->role = 0;
}

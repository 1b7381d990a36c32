/* The smallest change to a policy that lets one refused name pass, by the order of enum ef_rank. */
#pragma once

#include "policy/policy.h"

struct ef_objection {
    const char *name;
    enum ef_reason reason;
    const struct ef_rule *rule; /* the one that objects; NULL if none does, or it is not known */
    bool insider;               /* `local` rules count for the caller */
    const char *grantee;        /* the program, if a grant to it can help; else NULL */
    const char *client;         /* the program, if only a loan to it can; else NULL */
    bool any_value; /* a `secret` line may object next, which the line is to outrank too */
};

enum ef_removal {
    EF_REMOVAL_NONE,
    EF_REMOVAL_NEEDED,   /* no added line outranks the objecting rule */
    EF_REMOVAL_IF_EXACT, /* that rule is not known, and must go unless its name is a pattern */
};

struct ef_remedy {
    char *addition; /* a whole line; NULL if the name has no printable form */
    enum ef_removal removal;
};

/* The reason must be one that a named entry can have. The caller frees the addition. */
struct ef_remedy ef_remedy_find(const struct ef_objection *objection);

/* Returns the rule at `file:line` that can object to the name for this reason, or NULL. */
const struct ef_rule *ef_remedy_find_rule(const struct ef_policy *policy, const char *location,
                                          const char *name, enum ef_reason reason);

/* Returns why nobody should let this name through without thought, or NULL. */
const char *ef_name_danger(const char *name);

/* Returns the name as a policy's word or, if it has none, escaped and in quotes. */
char *ef_name_show(const char *name);

/*
 * Returns the `show` or `grant` line for exactly this file or socket, or NULL if no line can name
 * it.
 */
char *ef_remedy_for_path(enum ef_keyword keyword, const char *name);

/* Returns the line that lends a name or a path to a program, or NULL if no line can say that. */
char *ef_remedy_lend(const char *lent, const char *program);

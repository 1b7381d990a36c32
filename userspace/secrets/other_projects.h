/*
 * The kinds of file that `mask ~/` guards by their bare names, in the user's other projects too.
 * Projects often commit them with no secret, so they are closed only where `run` is there to look.
 */
#pragma once

/* It ends with NULL. No pattern starts with a wildcard, which would slow every open. */
extern const char *const ef_other_projects_names[];

/*
 * This one gets no rule until a secret is found in it: npm takes a file that it cannot read for an
 * empty one, and turns to the public registry.
 */
#define EF_OTHER_PROJECTS_NPMRC ".npmrc"

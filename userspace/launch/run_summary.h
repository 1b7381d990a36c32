/*
 * What a run protects. `run` says that in one line, and gives the daemon a summary, from which
 * `why` and `status` tell it again. A summary has names, and never a value:
 *
 *     command, protects   the command's name, and that line
 *     policies            the POLICY arguments, with each path absolute
 *     is_default          whether they are those that the command gets without -p
 *     names               those that matter: each `name`, what became of it (`fate`), the `rule`,
 *                         the line to `add`, and whether it looks `secret`
 *     notes               only if `envfence allow` can add to the policy: see mask/session.h
 */
#pragma once

#include <jansson.h>

#include "policy/image/image.h"

struct ef_stand_in_count {
    size_t variables;
    size_t files;
};

/* Of this process's environment. `policies` may be NULL. */
json_t *ef_run_summary_make(const struct ef_image *image, const char *command,
                            const struct ef_strings *policies, json_t *notes);

/* Says the line, for these withheld entries. With `in_full` it also gives each cause. */
void ef_run_summary_say(const struct ef_image *image, char *const *withheld, size_t count,
                        struct ef_stand_in_count stand_ins, bool in_full);

/* For a run that has `notes`. Its line names only what the user has to act on. */
void ef_run_summary_say_briefly(const struct ef_image *image, char *const *withheld, size_t count,
                                struct ef_stand_in_count stand_ins, const json_t *notes);

/*
 * The search that `run` makes while it loads a policy, and the rules that it adds for what it
 * finds. `scan` and `check` make the same, to tell what a tool would get.
 */
#pragma once

#include "advice/access.h"
#include "secrets/search.h"

/* What a tool gets of a file. */
enum ef_outcome {
    EF_OUTCOME_OPEN,   /* the file itself */
    EF_OUTCOME_COPY,   /* a copy with stand-ins */
    EF_OUTCOME_CLOSED, /* a refusal */
};

/* It starts zeroed. The caller may set `search.scope.watch`, and `remembers`. */
struct ef_survey {
    struct ef_secret_search search;
    bool remembers; /* what it finds is noted for later runs: see state.h */
    bool has_run;
    bool judges_values; /* see ef_policy_judges_values; and the mode is not enforce */
    bool is_fenced;     /* so it cannot tell the kernel that a file is clean, nor mount a copy */
    struct ef_strings more;
    struct ef_set remembered;
};

void ef_survey_clear(struct ef_survey *survey);

/* It is a `search` for struct ef_load, whose context is the survey. */
void ef_survey_run(void *context, const struct ef_policy *policy, struct ef_policy *found);

/* Adds the rule for a file in which a secret has turned up since. */
void ef_survey_add_file(struct ef_survey *survey, struct ef_policy *policy, const char *path);

/* Reads a file that has this verdict, from a result of ef_place_open. The caller clears `file`. */
enum ef_outcome ef_survey_read(struct ef_survey *survey, const struct ef_place *place, int fd,
                               const struct ef_path_verdict *verdict, struct ef_found_file *file);

/* What a tool would get of any path. A masked file that the search has not come upon is closed. */
enum ef_outcome ef_survey_foretell(struct ef_survey *survey, const struct ef_access *access);

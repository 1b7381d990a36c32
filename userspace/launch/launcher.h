/* Runs a command in a fence of its own, while this process waits outside it. */
#pragma once

#include <sys/types.h>

#include "mask/session.h"
#include "policy/image/image.h"

enum ef_verbosity {
    EF_VERBOSITY_QUIET,
    EF_VERBOSITY_BRIEF,
    EF_VERBOSITY_FULL,
};

struct ef_launcher {
    struct ef_image *image;
    enum ef_mode mode;
    char **command;
    const struct ef_strings *policies; /* the POLICY arguments, for the run summary; may be NULL */
    const struct ef_strings *hidden_in_repository; /* see committed.h; may be NULL */
    json_t *notes;                                 /* from ef_mask_session_describe; may be NULL */
    enum ef_verbosity verbosity;
    bool allow_new_privs;
    struct ef_mask_session *masks; /* NULL unless the policy masks */
    /* Filled in by ef_launcher_start. */
    pid_t child;
    uint64_t fence; /* 0 if none was made: the child has then said why, and exits with 125 */
};

/* Returns once the fence stands. The caller goes on with ef_launcher_wait. */
int ef_launcher_start(struct ef_launcher *launcher, struct ef_error *error);

/* So that whoever is at the other end of a pipe sees it close when the command closes it. */
void ef_launcher_keep_only_stderr(const struct ef_launcher *launcher);

/* Returns the command's wait status. Meanwhile it keeps the watcher of masked files running. */
int ef_launcher_wait(const struct ef_launcher *launcher);

/* After the child has ended: has the fence removed unless it is still in use, and counts. */
int ef_launcher_finish(const struct ef_launcher *launcher, uint64_t *violations,
                       struct ef_error *error);

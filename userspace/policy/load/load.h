/* From what a user names to an image. */
#pragma once

#include <stdio.h>

#include "base/strings.h"
#include "policy/image/image.h"
#include "policy/load/container.h"
#include "policy/resolve/paths.h"

#define EF_POLICY_FOLDER "/etc/envfence/policies"
#define EF_USERS_POLICY_FOLDER ".config/envfence/policies" /* below the home */

#define EF_USERS_STATE_FOLDER ".local/state/envfence" /* there too; it has the stand-ins' key */

/* The files in `server_folder`. */
#define EF_SECRET_SERVER_SOCKET "socket"
#define EF_LEND_SHIM "courier"

struct ef_load {
    const struct ef_strings *policies;    /* POLICY arguments; several act as includes */
    const struct ef_strings *allows;      /* each one RULE of --allow; may be NULL */
    const struct ef_strings *grants;      /* each the words of one `grant` line; may be NULL */
    const struct ef_strings *shows;       /* each one PATH of --show; may be NULL */
    const struct ef_strings *hides;       /* the same, of --hide */
    const struct ef_strings *masks;       /* and of --mask */
    const struct ef_strings *lends;       /* each the words of one `lend` line; may be NULL */
    const struct ef_container *container; /* whose grants are added; may be NULL */
    const char *server_folder; /* of `run`: where it would hand out the names that are lent */
    bool resolve_programs;     /* follow symbolic links in each PROGRAM */
    enum ef_subject subject;   /* whose `~`, `./` and variables a PATH means */
    char *const *withholds;    /* of `run`: the environment, whose secrets a seal keeps out */
    const char *agent;         /* of `run`: a command whose code a seal protects too; may be NULL */
    /* If not NULL, gets the paths of the files in the project that have a hidden bare name. */
    struct ef_strings *hidden_in_repository;
    /*
     * If not NULL and the policy masks, this searches for secrets, and adds rules to `found`. Only
     * those that protect from tools are resolved. The policy has the mode that it will run in.
     */
    void (*search)(void *context, const struct ef_policy *policy, struct ef_policy *found);
    void *search_context;
    /* The search fills it with patterns to protect from tools, whose links are not followed. */
    const struct ef_strings *other_projects;
    const char *run_mode;            /* of --mode, which leaves the image's as it is; may be NULL */
    const struct ef_policy *allowed; /* rules to add if the policy judges values; may be NULL */
    bool warn;                       /* print warnings too */
    bool werror;                     /* print warnings, and fail on them */
    FILE *diagnostics;
    const char *mode;   /* of --mode, which acts as the includer's `mode` line; may be NULL */
    bool trusted_only;  /* refuse every file that others than root can write, named or not */
    const char *folder; /* where names are looked up; NULL for EF_POLICY_FOLDER */
    /* For `edit`: the file `draft` is read wherever `edited` is meant. Both may be NULL. */
    const char *edited;
    const char *draft;
    /*
     * Root's daemon passes this, since it reads policies while nobody is watching. Each file is
     * then read by ef_file_read_trusted, and the flag is set if that turned one down.
     */
    bool *met_untrusted;
};

/* On failure the causes have been written to `load->diagnostics`. */
int ef_image_load(const struct ef_load *load, struct ef_image *image);

/* Returns true if a POLICY argument is a path, and false if it is a name. */
bool ef_policy_is_path(const char *policy);

/* Finds the secrets of the calling user: in the environment, the home and the project. */
#pragma once

#include "secrets/find.h"
#include "secrets/git_head.h"
#include "secrets/places.h"

#define EF_SETTINGS_SIZE_MAX (16U << 20)
#define EF_SOURCE_SIZE_MAX (4U << 20)
#define EF_LOG_SIZE_MAX (256U << 20)

struct ef_found_file {
    const struct ef_place *place;
    struct ef_secrets secrets;
    char *bytes; /* that the secrets were found in; NULL if the file is secret as a whole */
    size_t size;
};

struct ef_found_variable {
    char *name;
    const char *value; /* in the caller's environment */
    struct ef_secrets secrets;
};

/* It starts zeroed. The caller adds policies to `finder.definition`, and may set `scope`. */
struct ef_secret_search {
    struct ef_finder finder;
    struct ef_scope scope; /* if it is quick, git is not asked about a file that its index lacks */
    struct ef_set opened;  /* values that the user has opened to every tool, so no secrets */

    struct ef_found_file *files;
    size_t file_count;
    struct ef_found_variable *variables;
    size_t variable_count;
    struct ef_places places;
    struct ef_gaps gaps;
    size_t files_read;

    struct ef_git_head head;
    struct ef_set examples; /* the values that the project's committed example files hold */
    bool has_examples;
};

void ef_found_file_clear(struct ef_found_file *file);
void ef_secret_search_clear(struct ef_secret_search *search);

/* Runs once for a search. It cannot fail: what it could not look at is in `gaps`. */
void ef_secret_search_run(struct ef_secret_search *search, char *const *environment);

/* The same for the environment alone. */
void ef_secret_search_variables(struct ef_secret_search *search, char *const *environment);

/* Returns a descriptor for ef_secret_search_file, or a negative errno. */
int ef_place_open(const struct ef_place *place);

/*
 * Reads one file, as after a change. `place` must outlive the result. Yields -EFBIG past the bound
 * for its kind, -ENOEXEC for a program, and -EINVAL for anything but a regular file. The caller
 * closes `head` after the last.
 */
int ef_secret_search_file(struct ef_secret_search *search, const struct ef_place *place, int fd,
                          struct ef_found_file *file);

/* Whether it has a secret that git's HEAD does not have in that file. */
bool ef_found_file_needs_mask(const struct ef_found_file *file);

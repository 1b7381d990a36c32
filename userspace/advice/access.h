/* Who may open a file or reach a socket, by the kernel's own tables. */
#pragma once

#include "policy/image/image.h"

struct ef_access {
    char *path; /* real and absolute, as far as it exists */
    struct ef_path_verdict verdict;
    const struct ef_rule *rule; /* the one that closes it, or NULL */
    bool is_open;               /* to a tool, which holds nothing */
    bool is_granted;
    struct ef_strings clients;        /* as the rules name them */
    const struct ef_rule *protection; /* the one that keeps tools from changing it, or NULL */
};

void ef_access_clear(struct ef_access *access);

/*
 * Judges a socket as if it was made outside the fence. A path that does not exist is judged as a
 * file, unless `is_socket`.
 */
struct ef_access ef_access_find(const struct ef_image *image, const char *path, bool is_socket);

/* The verdict of a regular file, by its real path and its bare name together. */
struct ef_path_verdict ef_access_judge_file(const struct ef_tables *tables, const char *real);

/* Returns who has it, such as "every tool", "nobody" or "the holders, gh". It is escaped. */
char *ef_access_describe(const struct ef_access *access);

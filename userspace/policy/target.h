/* The TARGET of a `send` line: [METHOD ][http://][USER@]HOST[:PORT][/PATH] */
#pragma once

#include <stdbool.h>

#define EF_HOST_SIZE 256
#define EF_HOST_BYTES "abcdefghijklmnopqrstuvwxyz0123456789.-_"

struct ef_target {
    char method[16];         /* "" for any. QUERY and MUTATION stand for GraphQL */
    bool is_plain;           /* http, and not https */
    char user[64];           /* only for SSH; may be "" */
    char host[EF_HOST_SIZE]; /* in lower case. It may start with `*.`, or be `*` */
    unsigned port;           /* 0 if none is written */
    const char *path;        /* points into the text; "" for any */
};

/* Returns NULL, or what is wrong. */
const char *ef_target_parse(const char *text, struct ef_target *target);

/* Its port, or else that of its scheme. */
unsigned ef_target_port(const struct ef_target *target);

bool ef_target_has_host(const struct ef_target *target, const char *host);

/*
 * In a path's pattern, `*` and `?` match no slash. A part that is `**` matches any number of parts,
 * and so does a last part that is `*`.
 */
bool ef_target_path_matches(const char *pattern, const char *path);

/*
 * The control protocol, over a stream socket. It is private to one release.
 *
 * The daemon greets with a line of JSON that holds a nonce. The client sends one request: the
 * header below, a JSON object, and perhaps an image. The daemon answers with a line of JSON, which
 * has "error" if the request failed. After the answer to `events` come the events, a line each, and
 * then an empty line, so that a client can tell the end from a crash.
 *
 * Text that is not the protocol's own is escaped as in base/escape.h.
 */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "base/strings.h"
#include "policy/image/image.h"
#include "policy/load/container.h"

#define EF_RUN_FOLDER "/run/envfence"
#define EF_SOCKET_PATH EF_RUN_FOLDER "/control.sock"

#define EF_PROTOCOL 0x31464e45 /* "ENF1" */
#define EF_REQUEST_JSON_MAX (16U << 10)
#define EF_CONTAINER_JSON_MAX (128U << 10) /* for EF_VERB_CONTAINER, which lists mounts */

struct ef_request_header {
    uint32_t protocol;
    uint32_t json_size;
    uint32_t image_size;
    uint32_t nonce;
};

enum ef_verb {
    EF_VERB_STATUS, /* "outsiders": bool */
    EF_VERB_EVENTS, /* "follow", "enclosing": bool; "fence": id */
    EF_VERB_RUN,    /* an image; "mode"; "briefing": see launch/run_summary.h */
    EF_VERB_FINISH, /* "fence": id */
    /* Answers with the summaries of the runs around the caller, or of "fence", or of its latest. */
    EF_VERB_RUNS,
    EF_VERB_TAG,   /* an image; "fence": id; "policies": the POLICY arguments, for `reload` */
    EF_VERB_UNTAG, /* "fence": id */
    EF_VERB_RELOAD,
    EF_VERB_UNLOAD,
    EF_VERB_CONTAINER, /* "pid": its first process; "container": see policy/load/container.h */
    EF_VERB_UPDATE,    /* an image, which takes the place of that of the caller's run "fence": id */
    EF_VERB_COUNT,
};

struct ef_request {
    enum ef_verb verb;
    uint64_t fence;
    bool follow;
    bool enclosing;
    bool outsiders;
    enum ef_mode mode; /* the image's, unless the request names another */
    struct ef_strings policies;
    char *summary; /* a JSON object in which every string is printable, or NULL */
    pid_t pid;
    struct ef_container container;
    struct ef_image image;
    const void *image_bytes; /* within the bytes that were decoded */
    size_t image_size;
};

const char *ef_verb_name(enum ef_verb verb);

/* Tells the size of the request that begins with this header. */
int ef_request_size(const struct ef_request_header *header, size_t *size, struct ef_error *error);

/* Takes a whole request, header first, from anybody. `request` must be cleared even on failure. */
int ef_request_decode(const void *bytes, size_t size, struct ef_request *request,
                      struct ef_error *error);
void ef_request_clear(struct ef_request *request);

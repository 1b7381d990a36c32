/* A secret, and where it stands in a text. */
#pragma once

#include "secrets/escapes.h"

/* Where several hold, the first is given. */
enum ef_secret_reason {
    EF_SECRET_PRIVATE_KEY,
    EF_SECRET_SHAPE,
    EF_SECRET_URL,
    EF_SECRET_NAME,
    EF_SECRET_RANDOM,
    EF_SECRET_COPY,
    EF_SECRET_REASON_COUNT,
};

struct ef_secret {
    size_t offset; /* in the bytes of the file, whatever its encoding */
    size_t length;
    size_t line;
    char *name;  /* the one beside it, or NULL */
    char *value; /* in UTF-8, with its escapes undone */
    enum ef_secret_reason reason;
    enum ef_spelling spelling;
    /* In Base64 the span is all of the encoded text, so secrets may share it. These are decoded. */
    size_t inner_offset;
    size_t inner_length;
    size_t prefix_length; /* of the provider's prefix in `value`, or 0 */
    bool encrypts;        /* it is a key for stored data */
    bool is_committed;    /* git's HEAD has it in this very file; only a search sets this */
};

/* In the order of the text. No two overlap. */
struct ef_secrets {
    struct ef_secret *items;
    size_t count;
    bool is_whole; /* the file is secret as a whole, so a copy with stand-ins would serve nobody */
};

/* These two wipe the values. */
void ef_secret_clear(struct ef_secret *secret);
void ef_secrets_clear(struct ef_secrets *secrets);

/* One word, such as "shape". */
const char *ef_secret_reason_name(enum ef_secret_reason reason);

/* Appends the secret that stands at `at` in `text`, in any spelling but Base64. */
struct ef_secret *ef_secrets_add(struct ef_secrets *secrets, const char *text, const char *at,
                                 size_t length, enum ef_secret_reason reason,
                                 enum ef_spelling spelling);
/* Turns a secret of a decoded text into one of the text that has the Base64 at this span. */
void ef_secret_put_in_base64(struct ef_secret *secret, size_t offset, size_t length);

/* Sorts them, and makes one secret of those that overlap. */
void ef_secrets_merge(struct ef_secrets *secrets, const char *text);

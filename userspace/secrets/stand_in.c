#include "secrets/stand_in.h"

#include <ctype.h>
#include <nettle/hmac.h>
#include <string.h>

#include "policy/policy.h"

#define WORD_LENGTH (sizeof(EF_STAND_IN_WORD) - 1)
#define USUAL_LENGTH 64

/* The first byte is a digit, which tells a stand-in from a name such as `envfence.policy`. */
static void write_digest(const struct ef_stand_in_key *key, const char *value, char *out,
                         size_t length)
{
    static const char alphabet[] = EF_STAND_IN_ALPHABET;
    struct hmac_sha256_ctx context;
    uint8_t block[SHA256_DIGEST_SIZE] = {0};

    hmac_sha256_set_key(&context, sizeof(key->bytes), key->bytes);
    hmac_sha256_update(&context, strlen(value), (const uint8_t *)value);
    for (size_t i = 0; i < length; i++) {
        if (i % sizeof(block) == 0) {
            hmac_sha256_update(&context, sizeof(block), block);
            hmac_sha256_digest(&context, sizeof(block), block);
        }
        out[i] =
            alphabet[block[i % sizeof(block)] % (i == 0 ? EF_STAND_IN_DIGITS : strlen(alphabet))];
    }
    explicit_bzero(&context, sizeof(context));
}

char *ef_stand_in_make(const struct ef_stand_in_key *key, const struct ef_secret *secret)
{
    bool fails = secret->encrypts && secret->prefix_length == 0;
    size_t start = secret->prefix_length + WORD_LENGTH + fails;
    size_t length = secret->prefix_length > 0 ? strlen(secret->value) : USUAL_LENGTH;

    if (fails)
        length = start + EF_STAND_IN_FAILING_LENGTH;
    else if (length < start + EF_STAND_IN_LENGTH_MIN)
        length = start + EF_STAND_IN_LENGTH_MIN;

    char *stand_in = ef_alloc(length + 1, 1);

    memcpy(mempcpy(stand_in, secret->value, secret->prefix_length), EF_STAND_IN_WORD ".",
           WORD_LENGTH + fails);
    write_digest(key, secret->value, stand_in + start, length - start);
    return stand_in;
}

static bool is_digest(const char *text, const char *end, size_t length)
{
    if ((size_t)(end - text) < length || !isdigit((unsigned char)*text))
        return false;
    for (size_t i = 0; i < length; i++) {
        if (!islower((unsigned char)text[i]) && !isdigit((unsigned char)text[i]))
            return false;
    }
    return true;
}

bool ef_holds_stand_in(const char *text, size_t length)
{
    const char *end = text + length;

    while ((text = memmem(text, (size_t)(end - text), EF_STAND_IN_WORD, WORD_LENGTH))) {
        text += WORD_LENGTH;
        if (is_digest(text, end, EF_STAND_IN_LENGTH_MIN) ||
            (text < end && *text == '.' && is_digest(text + 1, end, EF_STAND_IN_FAILING_LENGTH)))
            return true;
    }
    return false;
}

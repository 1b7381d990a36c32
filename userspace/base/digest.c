#include "base/digest.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>

#include "base/memory.h"

char *ef_digest(const char *text)
{
    char *written = ef_alloc(EF_DIGEST_LENGTH + 1, 1);
    uint8_t bytes[SHA256_DIGEST_SIZE];
    struct sha256_ctx state;

    sha256_init(&state);
    sha256_update(&state, strlen(text), (const uint8_t *)text);
    sha256_digest(&state, sizeof(bytes), bytes);
    base16_encode_update(written, EF_DIGEST_LENGTH / 2, bytes);
    return written;
}

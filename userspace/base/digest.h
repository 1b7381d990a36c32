#pragma once

#define EF_DIGEST_LENGTH 32

/* Returns the first half of a text's SHA-256, in hexadecimal. */
char *ef_digest(const char *text);

/*
 * An image is a header, the rules and the tables; docs/internals.md has each field. The first
 * two are little-endian and stay readable by later releases. The tables are this build's own.
 */
#pragma once

#include "policy/image/image.h"

#define EF_IMAGE_MAGIC "\211EFC\r\n\032\n"
#define EF_IMAGE_FORMAT 1
/* Raise the 3 whenever tables.h changes its layout or its meaning. */
#define EF_IMAGE_LAYOUT (3U | (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 1U << 31 : 0))

struct ef_image_header {
    char magic[8];
    uint32_t format;
    uint32_t checksum; /* of the rest of the header, and the rules */
    uint32_t rules_size;
    uint32_t layout;
    uint32_t tables_size;
    uint32_t tables_checksum;
};

_Static_assert(sizeof(struct ef_image_header) == 32, "the header is part of the file format");

/* Writes both checksums into the header of an image whose sizes are right. */
void ef_image_seal(void *bytes);

/* The rules section, in rules.c. The caller frees `*bytes`. */
void ef_rules_encode(const struct ef_policy *policy, char **bytes, size_t *size);
bool ef_rules_decode(const char *bytes, size_t size, struct ef_policy *policy);

/* Returns NULL, or what is wrong with `size` bytes of tables. It is in tables.c. */
const char *ef_tables_find_fault(const struct ef_tables *tables, size_t size,
                                 const struct ef_policy *policy);

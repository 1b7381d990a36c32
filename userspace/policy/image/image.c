#include "policy/image/image.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "policy/image/format.h"

#define CHECKED_FROM offsetof(struct ef_image_header, rules_size)

void ef_image_clear(struct ef_image *image)
{
    ef_policy_clear(&image->policy);
    free(image->tables);
    image->tables = NULL;
}

bool ef_image_has_magic(const void *bytes, size_t size)
{
    return size >= strlen(EF_IMAGE_MAGIC) &&
           memcmp(bytes, EF_IMAGE_MAGIC, strlen(EF_IMAGE_MAGIC)) == 0;
}

static const char *tables_of(const void *bytes, const struct ef_image_header *header)
{
    return (const char *)bytes + sizeof(*header) + le32toh(header->rules_size);
}

static uint32_t tables_checksum(const void *bytes, const struct ef_image_header *header)
{
    return htole32(
        (uint32_t)crc32(0, (const Bytef *)tables_of(bytes, header), le32toh(header->tables_size)));
}

static uint32_t rules_checksum(const void *bytes, const struct ef_image_header *header)
{
    size_t size = sizeof(*header) - CHECKED_FROM + le32toh(header->rules_size);

    return htole32((uint32_t)crc32(0, (const Bytef *)bytes + CHECKED_FROM, (uInt)size));
}

void ef_image_seal(void *bytes)
{
    struct ef_image_header *header = bytes;

    header->tables_checksum = tables_checksum(bytes, header);
    header->checksum = rules_checksum(bytes, header);
}

void ef_image_encode(const struct ef_image *image, void **bytes, size_t *size)
{
    EF_FREE char *rules = NULL;
    size_t rules_size = 0;
    size_t tables_size = ef_tables_size(image->tables);

    ef_rules_encode(&image->policy, &rules, &rules_size);

    struct ef_image_header header = {
        .format = htole32(EF_IMAGE_FORMAT),
        .rules_size = htole32((uint32_t)rules_size),
        .layout = htole32(EF_IMAGE_LAYOUT),
        .tables_size = htole32((uint32_t)tables_size),
    };

    memcpy(header.magic, EF_IMAGE_MAGIC, sizeof(header.magic));
    *size = sizeof(header) + rules_size + tables_size;
    *bytes = ef_resize(NULL, *size, 1);

    void *out = mempcpy(*bytes, &header, sizeof(header));

    memcpy(mempcpy(out, rules, rules_size), image->tables, tables_size);
    ef_image_seal(*bytes);
}

static int reject(struct ef_error *error, const char *fault)
{
    return ef_fail(error, -EBADMSG, "the image is damaged (%s); compile its policy again", fault);
}

static int read_header(const void *bytes, size_t size, struct ef_image_header *header,
                       struct ef_error *error)
{
    if (!ef_image_has_magic(bytes, size))
        return ef_fail(error, -EBADMSG, "not an image; 'envfence compile -o' makes one");
    if (size > EF_IMAGE_SIZE_MAX)
        return ef_fail(error, -EFBIG, "the image is larger than %u MiB", EF_IMAGE_SIZE_MAX >> 20);
    if (size < sizeof(*header))
        return reject(error, "cut short");
    memcpy(header, bytes, sizeof(*header));
    if (le32toh(header->format) != EF_IMAGE_FORMAT)
        return ef_fail(error, -ENOTSUP,
                       "the image has format %u, and this envfence reads format %u; compile its "
                       "policy again",
                       le32toh(header->format), EF_IMAGE_FORMAT);

    uint64_t stated =
        sizeof(*header) + (uint64_t)le32toh(header->rules_size) + le32toh(header->tables_size);

    if (stated != size)
        return reject(error, stated > size ? "cut short" : "bytes after its end");
    if (header->checksum != rules_checksum(bytes, header) ||
        header->tables_checksum != tables_checksum(bytes, header))
        return reject(error, "wrong checksum");
    return 0;
}

int ef_image_decode_rules(const void *bytes, size_t size, struct ef_policy *policy,
                          struct ef_error *error)
{
    struct ef_image_header header;
    int result = read_header(bytes, size, &header, error);

    *policy = (struct ef_policy){0};
    if (result < 0)
        return result;
    if (!ef_rules_decode((const char *)bytes + sizeof(header), le32toh(header.rules_size), policy))
        return reject(error, "bad rules");
    return 0;
}

static int read_tables(const void *bytes, struct ef_image *image, struct ef_error *error)
{
    struct ef_image_header header;

    memcpy(&header, bytes, sizeof(header));

    /*
     * A daemon that was upgraded keeps the images of the one before it. Layout 2 is this one with
     * no sparse states.
     */
    uint32_t layout = le32toh(header.layout);
    bool is_layout_1 = layout == 1 && le32toh(header.tables_size) >= sizeof(struct ef_tables);

    if (layout != EF_IMAGE_LAYOUT && layout != 2 && !is_layout_1)
        return ef_fail(error, -ENOTSUP,
                       "the image's tables are another release's; use one release of envfence for "
                       "the command and the daemon");
    /* Copied first, so that they are aligned, and cannot change once they are checked. */
    image->tables = ef_copy(tables_of(bytes, &header), le32toh(header.tables_size));
    if (is_layout_1)
        ef_tables_convert_layout_1(image->tables);

    const char *fault =
        ef_tables_find_fault(image->tables, le32toh(header.tables_size), &image->policy);

    return fault ? reject(error, fault) : 0;
}

int ef_image_decode(const void *bytes, size_t size, struct ef_image *image, struct ef_error *error)
{
    *image = (struct ef_image){0};

    int result = ef_image_decode_rules(bytes, size, &image->policy, error);

    if (result == 0)
        result = read_tables(bytes, image, error);
    if (result < 0)
        ef_image_clear(image);
    return result;
}

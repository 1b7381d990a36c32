#include "policy/resolve/mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

#define TABLE_SIZE_MAX (64U << 20)
#define MINOR_BITS 20

void ef_mounts_clear(struct ef_mounts *mounts)
{
    for (size_t i = 0; i < mounts->count; i++) {
        free(mounts->items[i].root);
        free(mounts->items[i].point);
    }
    free(mounts->items);
    *mounts = (struct ef_mounts){0};
}

void ef_mounts_add(struct ef_mounts *mounts, struct ef_mount mount)
{
    mount.root = ef_strdup(mount.root);
    mount.point = ef_strdup(mount.point);
    *EF_APPEND(mounts->items, mounts->count) = mount;
}

/* The kernel writes a blank, a line break or a backslash as three octal digits. */
static char *unescape(const char *field)
{
    char *text = ef_strdup(field);
    char *out = text;

    for (; *field; field++) {
        *out++ = *field;
        if (*field == '\\' && strspn(field + 1, "01234567") >= 3) {
            out[-1] = (char)((field[1] - '0') << 6 | (field[2] - '0') << 3 | (field[3] - '0'));
            field += 3;
        }
    }
    *out = '\0';
    return text;
}

int ef_mounts_read_from(const char *file, struct ef_mounts *mounts)
{
    EF_FREE char *table = NULL;
    int result = ef_file_read(AT_FDCWD, file, TABLE_SIZE_MAX, &table, NULL);
    char *rest = table;

    for (char *line; (line = strsep(&rest, "\n"));) {
        char *fields[5]; /* its id, its parent's, MAJOR:MINOR, the root and the mount point */
        char *minor = NULL;

        for (size_t i = 0; i < EF_COUNT(fields); i++)
            fields[i] = strsep(&line, " ");
        /* Sandboxes mount /dev/null over a secret, which must not hide /dev/null itself. */
        if (!line || fields[3][0] != '/' || strcmp(fields[3], "/null") == 0)
            continue;
        /* NFS gives `/` as the root of every mount. The kernel side finds those mounts by itself.
         */
        if (strstr(line, "- nfs ") || strstr(line, "- nfs4 "))
            continue;

        unsigned long major = strtoul(fields[2], &minor, 10);

        *EF_APPEND(mounts->items, mounts->count) = (struct ef_mount){
            .device = (uint32_t)(major << MINOR_BITS | strtoul(minor + 1, NULL, 10)),
            .root = unescape(fields[3]),
            .point = unescape(fields[4])};
    }
    return result;
}

int ef_mounts_read(struct ef_mounts *mounts)
{
    return ef_mounts_read_from("/proc/self/mountinfo", mounts);
}

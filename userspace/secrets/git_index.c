#include "secrets/git_index.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/file.h"

#define FILE_SIZE_MAX (256U << 20)
#define HEADER_SIZE 12
#define ENTRY_FIXED_SIZE 62 /* ten numbers, a SHA-1 and the flags */
#define FLAG_EXTENDED 0x40  /* in the flags' first byte */

/* The numbers are big-endian, and cut to 32 bits, as in the index. */
struct key {
    uint32_t times[4];
    uint32_t inode;
    uint32_t size;
    char path[PATH_MAX];
};

/* A tool may have left a FIFO there. */
static int read_file(const char *top, const char *name, char **bytes, size_t *size,
                     struct stat *file)
{
    EF_FREE char *path = ef_format("%s/.git/%s", top, name);
    EF_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY);

    if (fd < 0 || fstat(fd, file) < 0)
        return -errno;
    return S_ISREG(file->st_mode) ? ef_fd_read(fd, FILE_SIZE_MAX, bytes, size) : -EINVAL;
}

/* Versions 2 and 3 hold each path whole. */
static bool has_whole_paths(const char *index, size_t size)
{
    return index && size >= HEADER_SIZE &&
           (memcmp(index, "DIRC\0\0\0\2", 8) == 0 || memcmp(index, "DIRC\0\0\0\3", 8) == 0);
}

/* A split index has a `link` to the file with the other paths. */
bool ef_git_may_track(const char *top, const char *path)
{
    const char *relative = path + strlen(top) + 1;
    EF_FREE char *index = NULL;
    struct stat file;
    size_t size = 0;
    int result = read_file(top, "index", &index, &size, &file);

    if (result < 0 || !has_whole_paths(index, size))
        return result != -ENOENT;
    return memmem(index, size, relative, strlen(relative) + 1) || memmem(index, size, "link\0", 5);
}

/* The extension TREE has its size, the empty name of the top, and a count that each change sets to
 * -1. */
bool ef_git_may_have_staged(const char *top)
{
    EF_FREE char *index = NULL;
    struct stat file;
    size_t size = 0;

    if (read_file(top, "index", &index, &size, &file) < 0 || size < HEADER_SIZE)
        return false;
    for (const char *at = index + size - HEADER_SIZE;
         (at = memrchr(index, 'T', (size_t)(at - index)));) {
        if (memcmp(at, "TREE", 4) == 0 && at[8] == '\0')
            return at[9] == '-';
    }
    return true;
}

static uint32_t number_at(const char *bytes)
{
    uint32_t number = 0;

    memcpy(&number, bytes, sizeof(number));
    return be32toh(number);
}

/* A file that was changed in the second in which the index was written may have changed again. */
void ef_git_index_read(const char *top, struct ef_interner *stored)
{
    EF_FREE char *settings = NULL;
    EF_FREE char *index = NULL;
    struct stat file;
    struct key key;
    size_t size = 0;

    if (read_file(top, "config", &settings, &size, &file) < 0 || strcasestr(settings, "[filter") ||
        read_file(top, "index", &index, &size, &file) < 0 || !has_whole_paths(index, size))
        return;
    for (size_t at = HEADER_SIZE, left = number_at(index + 8);
         left > 0 && at + ENTRY_FIXED_SIZE + 2 <= size; left--) {
        const char *entry = index + at;
        size_t start = ENTRY_FIXED_SIZE + (entry[ENTRY_FIXED_SIZE - 2] & FLAG_EXTENDED ? 2 : 0);
        size_t length = strlen(entry + start);

        if (length >= sizeof(key.path))
            return;
        memcpy(key.times, entry, sizeof(key.times));
        memcpy(&key.inode, entry + 20, sizeof(key.inode));
        memcpy(&key.size, entry + 36, sizeof(key.size));
        memcpy(key.path, entry + start, length);
        if (number_at(entry) < file.st_mtime)
            ef_interner_add(stored, &key, offsetof(struct key, path) + length);
        at += (start + length + 8) & ~(size_t)7;
    }
}

bool ef_git_index_has(const struct ef_interner *stored, const char *top, const char *path)
{
    const char *relative = path + strlen(top) + 1;
    size_t length = strlen(relative);
    struct stat file;
    struct key key;

    if (stored->count == 0 || length >= sizeof(key.path) || lstat(path, &file) < 0)
        return false;
    key.times[0] = htobe32((uint32_t)file.st_ctim.tv_sec);
    key.times[1] = htobe32((uint32_t)file.st_ctim.tv_nsec);
    key.times[2] = htobe32((uint32_t)file.st_mtim.tv_sec);
    key.times[3] = htobe32((uint32_t)file.st_mtim.tv_nsec);
    key.inode = htobe32((uint32_t)file.st_ino);
    key.size = htobe32((uint32_t)file.st_size);
    memcpy(key.path, relative, length);
    return ef_interner_has(stored, &key, offsetof(struct key, path) + length);
}

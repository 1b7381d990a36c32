#include "secrets/git_index.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/file.h"

#define FILE_SIZE_MAX (256U << 20)
#define HEADER_SIZE 12
#define ENTRY_FIXED_SIZE 62 /* ten numbers, a SHA-1 and the flags */
#define CHECKSUM_SIZE 20
#define FLAG_EXTENDED 0x4000
#define LENGTH_MASK 0xfff /* of the flags. It is less than PATH_MAX */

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

void ef_git_index_clear(struct ef_git_index *index)
{
    free(index->top);
    free(index->bytes);
    *index = (struct ef_git_index){0};
}

static uint32_t number_at(const char *bytes)
{
    uint32_t number = 0;

    memcpy(&number, bytes, sizeof(number));
    return be32toh(number);
}

struct entry {
    const char *start;
    const char *path;
    size_t length;
    size_t end; /* in the index */
    uint32_t number;
};

#define BEFORE_FIRST_ENTRY ((struct entry){.end = HEADER_SIZE})

static inline bool next_entry(const struct ef_git_index *index, struct entry *entry)
{
    if (entry->end + ENTRY_FIXED_SIZE + 2 > index->size ||
        entry->number++ == number_at(index->bytes + 8))
        return false;
    entry->start = index->bytes + entry->end;

    uint32_t flags = number_at(entry->start + ENTRY_FIXED_SIZE - 4);
    size_t fixed = ENTRY_FIXED_SIZE + (flags & FLAG_EXTENDED ? 2 : 0);

    entry->path = entry->start + fixed;
    entry->length = flags & LENGTH_MASK;
    entry->end += (fixed + entry->length + 8) & ~(size_t)7;
    return entry->end <= index->size;
}

/*
 * Versions 2 and 3 hold each path whole. The extension `link` leads to a file with more paths. TREE
 * starts with the empty name of the top, and a count that each change sets to -1.
 */
static bool read_extensions(struct ef_git_index *index)
{
    struct entry entry = BEFORE_FIRST_ENTRY;

    if (index->size < HEADER_SIZE || (memcmp(index->bytes, "DIRC\0\0\0\2", 8) != 0 &&
                                      memcmp(index->bytes, "DIRC\0\0\0\3", 8) != 0))
        return false;
    while (next_entry(index, &entry))
        continue;

    size_t at = entry.end;

    for (; at + CHECKSUM_SIZE < index->size; at += 8 + (size_t)number_at(index->bytes + at + 4)) {
        if (memcmp(index->bytes + at, "link", 4) == 0)
            return false;
        if (memcmp(index->bytes + at, "TREE", 4) == 0)
            index->has_staged = index->bytes[at + 9] == '-';
    }
    return at + CHECKSUM_SIZE == index->size;
}

static void open_index(struct ef_git_index *index, const char *top)
{
    struct stat file = {0};

    if (index->top && strcmp(index->top, top) == 0)
        return;
    ef_git_index_clear(index);
    index->top = ef_strdup(top);

    int result = read_file(top, "index", &index->bytes, &index->size, &file);

    index->written = file.st_mtime;
    index->has_staged = result != -ENOENT;
    index->is_unclear = result != -ENOENT && (result < 0 || !read_extensions(index));
}

bool ef_git_may_track(struct ef_git_index *index, const char *top, const char *path)
{
    const char *relative = path + strlen(top) + 1;
    size_t length = strlen(relative);
    struct entry entry = BEFORE_FIRST_ENTRY;

    open_index(index, top);
    while (!index->is_unclear && next_entry(index, &entry)) {
        if (entry.length == length && memcmp(entry.path, relative, length) == 0)
            return true;
    }
    return index->is_unclear;
}

bool ef_git_may_have_staged(struct ef_git_index *index, const char *top)
{
    open_index(index, top);
    return index->has_staged;
}

/* A file that was changed in the second in which the index was written may have changed again. */
void ef_git_index_read(struct ef_git_index *index, const char *top, struct ef_interner *stored)
{
    struct entry entry = BEFORE_FIRST_ENTRY;
    EF_FREE char *settings = NULL;
    struct stat file;
    struct key key;

    open_index(index, top);
    if (index->is_unclear || read_file(top, "config", &settings, &(size_t){0}, &file) < 0 ||
        !settings || strcasestr(settings, "[filter"))
        return;
    while (next_entry(index, &entry)) {
        memcpy(key.times, entry.start, sizeof(key.times));
        memcpy(&key.inode, entry.start + 20, sizeof(key.inode));
        memcpy(&key.size, entry.start + 36, sizeof(key.size));
        memcpy(key.path, entry.path, entry.length);
        if (number_at(entry.start) < index->written)
            ef_interner_add(stored, &key, offsetof(struct key, path) + entry.length);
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

#include "cli/enable/changes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"

#define FILE_SIZE_MAX (32U << 20)

struct ef_change {
    char *path;
    char *before; /* NULL if there was nothing at the path */
    size_t size;
    mode_t mode;
    bool is_in_place;
};

static const int interruptions[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};

struct ef_changes ef_changes_begin(void)
{
    struct ef_changes changes = {0};
    sigset_t held;

    /* A limit on the size of files is then an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&held);
    for (size_t i = 0; i < EF_COUNT(interruptions); i++)
        sigaddset(&held, interruptions[i]);
    sigprocmask(SIG_BLOCK, &held, &changes.earlier_mask);
    return changes;
}

bool ef_changes_are_interrupted(void)
{
    sigset_t pending;

    sigpending(&pending);
    for (size_t i = 0; i < EF_COUNT(interruptions); i++) {
        if (sigismember(&pending, interruptions[i]))
            return true;
    }
    return false;
}

static void clear_change(struct ef_change *change)
{
    ef_free_pointer(&change->path);
    ef_free_pointer(&change->before);
}

void ef_changes_end(struct ef_changes *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        clear_change(&changes->items[i]);
    ef_free_pointer(&changes->items);
    sigprocmask(SIG_SETMASK, &changes->earlier_mask, NULL);
}

static void keep(struct ef_changes *changes, struct ef_change *change)
{
    *EF_APPEND(changes->items, changes->count) = *change;
    *change = (struct ef_change){0};
}

static int note_state(const char *path, struct ef_change *change)
{
    struct stat file;

    change->path = ef_strdup(path);
    if (stat(path, &file) < 0)
        return errno == ENOENT ? 0 : -errno;
    change->mode = file.st_mode & 07777;
    return ef_file_read(AT_FDCWD, path, FILE_SIZE_MAX, &change->before, &change->size);
}

/* The file grows first, so that a full disk stops the write before any old byte has gone. */
static int overwrite(int fd, const char *bytes, size_t size)
{
    off_t end = lseek(fd, 0, SEEK_END);
    size_t common = end >= 0 && (size_t)end < size ? (size_t)end : size;
    int result = end < 0 ? -errno : ef_fd_write(fd, bytes + common, size - common);

    if (result == 0)
        result = lseek(fd, 0, SEEK_SET) < 0 ? -errno : ef_fd_write(fd, bytes, common);
    if (result == 0 && (ftruncate(fd, (off_t)size) < 0 || fsync(fd) < 0))
        result = -errno;
    return result;
}

int ef_changes_make_folders(struct ef_changes *changes, const char *path, struct ef_strings *made)
{
    EF_AUTO(ef_strings_clear) struct ef_strings folders = {0};
    int result = ef_folder_make_above(path, 0755, &folders);

    for (size_t i = 0; i < folders.count; i++) {
        keep(changes, &(struct ef_change){.path = ef_strdup(folders.items[i])});
        ef_strings_add_once(made, folders.items[i]);
    }
    return result;
}

int ef_changes_replace(struct ef_changes *changes, const char *path, mode_t mode, const char *text)
{
    EF_AUTO(clear_change) struct ef_change change = {0};
    int result = note_state(path, &change);

    if (result == 0)
        result = ef_file_replace(path, mode, text, strlen(text));
    if (result == 0)
        keep(changes, &change);
    return result;
}

int ef_changes_edit(struct ef_changes *changes, const char *path, const char *text)
{
    EF_AUTO(clear_change) struct ef_change change = {.is_in_place = true};
    int result = note_state(path, &change);

    if (result < 0)
        return result;

    /* O_EXCL follows no dangling link, whose target the undoing would miss. */
    EF_CLOSE int fd =
        open(path, O_WRONLY | O_CLOEXEC | (change.before ? 0 : O_CREAT | O_EXCL), 0644);

    if (fd < 0)
        return -errno;
    keep(changes, &change);
    return overwrite(fd, text, strlen(text));
}

static int undo(const struct ef_change *change)
{
    if (!change->before)
        return remove(change->path) < 0 && errno != ENOENT ? -errno : 0;
    if (!change->is_in_place)
        return ef_file_replace(change->path, change->mode, change->before, change->size);

    EF_CLOSE int fd = open(change->path, O_WRONLY | O_CLOEXEC);

    return fd < 0 ? -errno : overwrite(fd, change->before, change->size);
}

bool ef_changes_undo(struct ef_changes *changes)
{
    bool is_whole = true;

    for (size_t i = changes->count; i-- > 0;) {
        EF_FREE char *shown = ef_escape_text(changes->items[i].path);
        int result = undo(&changes->items[i]);

        /* A shell has put files of its own into that new folder. */
        if (result == 0 || result == -ENOTEMPTY)
            continue;
        ef_say("cannot put %s back as it was: %s", shown, strerror(-result));
        is_whole = false;
    }
    return is_whole;
}

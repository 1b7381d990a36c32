#include "daemon/events/events_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "control/request.h"
#include "event/json.h"

#define RETRY_DELAY EF_SECOND
#define COUNT_FILE EF_RUN_FOLDER "/unwritten"

/*
 * The count lives in a mapped file, so that the next daemon has it however this one ends.
 * posix_fallocate reserves its space now, because the disk that fills up later may be this one.
 */
static uint64_t *map_count(void)
{
    EF_CLOSE int fd = open(COUNT_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (fd < 0 || posix_fallocate(fd, 0, sizeof(uint64_t)) != 0)
        return NULL;

    void *count = mmap(NULL, sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (count == MAP_FAILED)
        return NULL;
    /* Keep this mapping from forks, since the cleanup helper runs with a user's uid. */
    madvise(count, sizeof(uint64_t), MADV_DONTFORK);
    return count;
}

static void note_fault(struct ef_events_file *file, const char *verb, int code)
{
    if (!file->fault.text[0]) {
        errno = -code;
        ef_error_set(&file->fault, "cannot %s the events file %s: %m", verb, file->path);
        ef_say("warning: %s; it will be tried again, and what it misses is counted there as lost",
               file->fault.text);
    }
    ef_timer_arm(&file->retry, RETRY_DELAY);
}

/* A partly written line is truncated away, so that the file stays valid JSON Lines. */
static bool append_line(struct ef_events_file *file, const char *line)
{
    if (file->fd < 0)
        return false;

    size_t length = strlen(line);
    ssize_t wrote = write(file->fd, line, length);

    if (wrote >= 0 && (size_t)wrote == length)
        return true;
    note_fault(file, "write to", wrote < 0 ? -errno : -ENOSPC);
    if (wrote > 0 && ftruncate(file->fd, lseek(file->fd, -wrote, SEEK_CUR)) < 0)
        ef_fd_write(file->fd, "\n", 1);
    return false;
}

static void write_count(struct ef_events_file *file)
{
    if (*file->unwritten == 0)
        return;

    EF_EVENT struct ef_event *lost = ef_event_lost(NULL, *file->unwritten);
    EF_FREE char *line = ef_event_to_line(lost);

    if (append_line(file, line))
        *file->unwritten = 0;
}

static void open_anew(struct ef_events_file *file)
{
    int fd =
        open(file->path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);

    if (fd < 0) {
        note_fault(file, "open", -errno);
        return;
    }
    ef_close(&file->fd);
    file->fd = fd;
    file->must_open = false;
}

static void catch_up(void *context)
{
    struct ef_events_file *file = context;

    if (file->must_open)
        open_anew(file);
    write_count(file);
    if (file->fault.text[0] && !file->must_open && *file->unwritten == 0) {
        ef_say("the events file is being written again");
        file->fault.text[0] = '\0';
    }
}

void ef_events_file_reopen(struct ef_events_file *file)
{
    if (!file->path)
        return;
    file->must_open = true;
    catch_up(file);
}

void ef_events_file_open(struct ef_events_file *file, struct sd_event *loop, const char *path)
{
    uint64_t *kept = path ? map_count() : NULL;

    *file = (struct ef_events_file){.path = path,
                                    .fd = -1,
                                    .unwritten = kept ? kept : &file->unwritten_in_memory,
                                    .retry = {.loop = loop, .expired = catch_up, .context = file}};
    ef_events_file_reopen(file);
}

void ef_events_file_write(struct ef_events_file *file, const struct ef_event *event,
                          const char *line)
{
    if (!file->path)
        return;
    write_count(file);
    if (!append_line(file, line))
        *file->unwritten += ef_event_weight(event);
}

void ef_events_file_close(struct ef_events_file *file)
{
    if (file->path)
        catch_up(file);
    if (*file->unwritten > 0)
        ef_say("warning: the events file lacks %llu violations",
               (unsigned long long)*file->unwritten);
    if (file->unwritten != &file->unwritten_in_memory)
        munmap(file->unwritten, sizeof(*file->unwritten));
    ef_timer_close(&file->retry);
    ef_close(&file->fd);
}

#include "launch/committed.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/paths.h"
#include "base/descriptor.h"
#include "base/escape.h"
#include "base/file.h"
#include "launch/environment.h"

#define FILES_MAX 256
#define FILE_SIZE_MAX (256U << 10)
#define ANSWER_SIZE_MAX ((size_t)FILES_MAX * (FILE_SIZE_MAX + 8192))
#define GIT_SECONDS_MAX 20

_Static_assert(EF_OPEN_TO_ADOPT == O_DSYNC, "the kernel side cannot include fcntl.h");

void ef_committed_clear(struct ef_committed *committed)
{
    for (size_t i = 0; i < committed->count; i++) {
        explicit_bzero(committed->files[i].bytes, committed->files[i].size);
        free(committed->files[i].bytes);
    }
    free(committed->files);
}

static int read_file(const char *path, int flags, char **bytes, size_t *size)
{
    EF_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | flags);

    return fd < 0 ? -errno : ef_fd_read(fd, FILE_SIZE_MAX, bytes, size);
}

void ef_committed_read(const struct ef_strings *paths, struct ef_committed *committed)
{
    for (size_t i = 0; i < paths->count && committed->count < FILES_MAX; i++) {
        struct ef_committed_file file = {.path = paths->items[i]};

        if (!strpbrk(file.path, "\r\n") && read_file(file.path, 0, &file.bytes, &file.size) == 0)
            *EF_APPEND(committed->files, committed->count) = file;
    }
}

/* git takes no absolute path here. One that starts from its working folder may climb to the top. */
static void write_question(int questions, const char *here, const char *path)
{
    size_t shared = 0;

    for (size_t i = 0; path[i] && (i == 0 || here[i - 1] == path[i - 1]); i++) {
        if (path[i] == '/' && strchr("/", here[i]))
            shared = i;
    }
    dprintf(questions, "HEAD:./");
    for (const char *at = here + shared; (at = strchr(at, '/')); at++)
        dprintf(questions, "../");
    dprintf(questions, "%s\n", path + shared + 1);
}

/* It runs as a tool does, so nothing that a tool has configured gains by it. */
static _Noreturn void become_git(int questions, int answers)
{
    char *command[] = {"git", "cat-file", "--batch=%(objectsize)", NULL};
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    alarm(GIT_SECONDS_MAX);
    if (dup2(questions, STDIN_FILENO) < 0 || dup2(answers, STDOUT_FILENO) < 0 ||
        dup2(null, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
    close_range(STDERR_FILENO + 1, ~0U, 0);
    _exit(ef_handover_exec(&(struct ef_handover){.command = command, .always_filter = true}));
}

/*
 * For each file git answers with its size and its contents, or with one line that says "missing".
 */
static char *ask_git(const struct ef_committed *committed, size_t *size)
{
    EF_FREE char *here = getcwd(NULL, 0);
    EF_CLOSE int questions = memfd_create("questions", MFD_CLOEXEC);
    EF_CLOSE int answers = memfd_create("answers", MFD_CLOEXEC);
    char *bytes = NULL;

    for (size_t i = 0; here && i < committed->count; i++)
        write_question(questions, here, committed->files[i].path);

    pid_t child = answers >= 0 && lseek(questions, 0, SEEK_SET) == 0 ? fork() : -1;

    if (child == 0)
        become_git(questions, answers);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    if (lseek(answers, 0, SEEK_SET) == 0)
        ef_fd_read(answers, ANSWER_SIZE_MAX, &bytes, size);
    return bytes;
}

/* The user may have saved a key into the file since it was read. A refusal leaves it hidden. */
static int adopt(const struct ef_committed_file *file, struct ef_error *error)
{
    EF_FREE char *shown = ef_escape_text(file->path);
    EF_FREE char *bytes = NULL;
    size_t size = 0;
    int result = read_file(file->path, EF_OPEN_TO_ADOPT, &bytes, &size);

    if (result == -EACCES ||
        (result == 0 && bytes && size == file->size && memcmp(bytes, file->bytes, size) == 0))
        return 0;
    return ef_fail(error, -EAGAIN, "%s changed at this very moment; try again", shown);
}

int ef_committed_adopt(const struct ef_committed *committed, struct ef_error *error)
{
    size_t size = 0;
    EF_FREE char *answers = committed->count > 0 ? ask_git(committed, &size) : NULL;
    size_t at = 0;
    int result = 0;

    for (size_t i = 0; result == 0 && i < committed->count && at < size; i++) {
        const struct ef_committed_file *file = &committed->files[i];
        char *end = NULL;
        size_t length = strtoul(answers + at, &end, 10);
        bool has_contents = end > answers + at && *end == '\n';

        at += strcspn(answers + at, "\n") + 1;
        if (!has_contents)
            continue;
        if (length >= size - at)
            break;
        if (length == file->size && memcmp(answers + at, file->bytes, length) == 0)
            result = adopt(file, error);
        at += length + 1;
    }
    return result;
}

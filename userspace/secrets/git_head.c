#include "secrets/git_head.h"

#include <dlfcn.h>
#include <errno.h>
#include <git2.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"

#define SECONDS_MAX 5
#define BLOB_SIZE_MAX (64 << 20)

// clang-format off
#define GIT_FUNCTIONS(X) \
    X(libgit2_init) X(repository_open) X(repository_free) X(revparse_single) \
    X(object_type) X(object_free) X(blob_rawcontent) X(blob_rawsize) \
    X(repository_index) X(index_get_bypath) X(index_free) X(object_lookup)
// clang-format on
#define POINTER(name) __typeof__(git_##name) *(name);
#define LOOK_UP(name) &&(*(void **)&git.name = dlsym(library, "git_" #name))

static struct {
    GIT_FUNCTIONS(POINTER)
} git;

struct question {
    char top[PATH_MAX];
    char revision[PATH_MAX + sizeof("HEAD:")];
    enum ef_git_version version;
};

/* Each release has a name of its own, while these few functions are the same in all. */
static bool load_library(void)
{
    void *library = dlopen("libgit2.so." LIBGIT2_SOVERSION, RTLD_LAZY);

    for (int minor = 20; !library && minor > 0; minor--) {
        EF_FREE char *name = ef_format("libgit2.so.1.%d", minor);

        library = dlopen(name, RTLD_LAZY);
    }
    return library GIT_FUNCTIONS(LOOK_UP) && git.libgit2_init() > 0;
}

static int look_up(git_object **object, git_repository *repository, const struct question *question)
{
    git_index *index = NULL;

    if (question->version == EF_GIT_HEAD)
        return git.revparse_single(object, repository, question->revision);
    if (git.repository_index(&index, repository) < 0)
        return GIT_ERROR;

    const git_index_entry *entry =
        git.index_get_bypath(index, question->revision + strlen("HEAD:"), 0);
    int result =
        entry ? git.object_lookup(object, repository, &entry->id, GIT_OBJECT_ANY) : GIT_ENOTFOUND;

    git.index_free(index);
    return result;
}

/* The answer is a size or a negative errno, and then that many bytes. */
static void answer(int socket, git_repository *repository, const struct question *question)
{
    git_object *object = NULL;
    int result = repository ? look_up(&object, repository, question) : GIT_ERROR;
    int64_t size =
        result == 0 || result == GIT_ENOTFOUND || result == GIT_EUNBORNBRANCH ? -ENOENT : -EIO;

    if (result == 0 && git.object_type(object) == GIT_OBJECT_BLOB)
        size = (int64_t)git.blob_rawsize((git_blob *)object);
    if (size > BLOB_SIZE_MAX)
        size = -EFBIG;
    ef_fd_write(socket, &size, sizeof(size));
    if (size > 0)
        ef_fd_write(socket, git.blob_rawcontent((git_blob *)object), (size_t)size);
    git.object_free(object);
}

static bool receive(int socket, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(socket, (char *)bytes + done, size - done));

        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

static _Noreturn void serve(int socket)
{
    static char open_top[PATH_MAX];
    git_repository *repository = NULL;
    struct question question;
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    if (!load_library())
        _exit(EXIT_FAILURE);
    while (receive(socket, &question, sizeof(question))) {
        alarm(SECONDS_MAX);
        if (strcmp(open_top, question.top) != 0) {
            git.repository_free(EF_TAKE(repository));
            git.repository_open(&repository, question.top);
            memcpy(open_top, question.top, sizeof(open_top));
        }
        answer(socket, repository, &question);
        alarm(0);
    }
    _exit(EXIT_SUCCESS);
}

static int start(struct ef_git_head *head)
{
    int sockets[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return -errno;

    EF_CLOSE int ours = sockets[0];
    EF_CLOSE int theirs = sockets[1];
    pid_t child = fork();

    if (child < 0)
        return -errno;
    if (child == 0) {
        ef_close(&ours);
        serve(theirs);
    }
    head->child = child;
    head->socket = ef_take_fd(&ours);
    return 0;
}

void ef_git_head_close(struct ef_git_head *head)
{
    ef_git_index_clear(&head->index);
    if (head->child == 0)
        return;
    shutdown(head->socket, SHUT_RDWR);
    ef_close(&head->socket);
    TEMP_FAILURE_RETRY(waitpid(head->child, NULL, 0));
    head->child = 0;
}

int ef_git_read(struct ef_git_head *head, enum ef_git_version version, const char *top,
                const char *path, char **bytes, size_t *size)
{
    struct question question = {.version = version};
    int64_t answered = 0;

    if (strlen(path) >= PATH_MAX)
        return -ENAMETOOLONG;
    if (head->child == 0 && start(head) < 0)
        return -EIO;
    stpcpy(question.top, top);
    stpcpy(stpcpy(question.revision, "HEAD:"), path + strlen(top) + 1);
    if (send(head->socket, &question, sizeof(question), MSG_NOSIGNAL) != sizeof(question) ||
        !receive(head->socket, &answered, sizeof(answered)) || answered > BLOB_SIZE_MAX)
        return -EIO;
    if (answered < 0)
        return answered == -ENOENT ? -ENOENT : -EIO;

    EF_FREE char *blob = ef_alloc((size_t)answered + 1, 1);

    if (!receive(head->socket, blob, (size_t)answered))
        return -EIO;
    *bytes = EF_TAKE(blob);
    *size = (size_t)answered;
    return 0;
}
